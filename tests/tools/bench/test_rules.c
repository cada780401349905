/* The rules that follow from a race between algorithms. */
#include "rules.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SIZES = 4, RANKS = 8 };

/* "tree" is the built-in choice and "slices" its rival, at 1K, 4K, 16K and 64K. A gain of 0 was not timed. */
static void assert_rules(corale_collective collective, const double *gains, const char *expected)
{
    struct setup setups[] = {{.ranks = RANKS}, {.ranks = RANKS}};
    struct cell cells[SIZES];
    struct result results[2 * SIZES] = {0};
    struct study study = {{setups, 2}, {cells, SIZES}, .results = results};
    for (size_t i = 0; i < SIZES; i++) {
        cells[i] = (struct cell){collective, .size = (size_t)1024 << 2 * i};
        if (gains[i] == 0)
            continue;
        *study_result(&study, 0, i) = (struct result){{OUTCOME_TIMED, .algorithm = "tree"}, 1, 0};
        *study_result(&study, 1, i) = (struct result){{OUTCOME_TIMED, .algorithm = "slices"}, 1, gains[i]};
    }
    char *file = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&file, &length);
    rules_print(stream, &study);
    fclose(stream);
    const char *found = "";
    for (char *rest = file, *line; (line = strsep(&rest, "\n"));) {
        char ranks[16], limit[16], algorithm[16];
        if (starts_with(line, "reduce") && sscanf(line, "%*s %15s %15s %15s", ranks, limit, algorithm) == 3)
            found = text_append(found, ", ", text("%s %s %s", ranks, limit, algorithm));
    }
    free(file);
    assert_string_equal(found, expected);
}

static void a_limit_lies_halfway_between_two_winners(void **state)
{
    (void)state;
    assert_rules(CORALE_REDUCE, (double[]){0.5, 0.9, 1.5, 2}, "8 8K default, 8 128K slices");
}

static void a_narrow_win_leaves_the_built_in_choice(void **state)
{
    (void)state;
    assert_rules(CORALE_REDUCE, (double[]){1.05, 1.05, 1.05, 1.05}, "8 128K default");
}

static void no_rule_reaches_sizes_that_were_not_timed(void **state)
{
    (void)state;
    assert_rules(CORALE_REDUCE, (double[]){2, 2, 0, 0}, "8 8K slices");
}

static void a_reduce_scatter_counts_the_blocks_of_all_ranks(void **state)
{
    (void)state;
    assert_rules(CORALE_REDUCE_SCATTER_BLOCK, (double[]){0.5, 2, 2, 2}, "8 16K default, 8 1M slices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_lies_halfway_between_two_winners),
        cmocka_unit_test(a_narrow_win_leaves_the_built_in_choice),
        cmocka_unit_test(no_rule_reaches_sizes_that_were_not_timed),
        cmocka_unit_test(a_reduce_scatter_counts_the_blocks_of_all_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
