/* corale tune: races the algorithms of each collective, and writes the winners as a tuning file. */
#include "cli.h"
#include "commands.h"
#include "lasting.h"
#include "lists.h"
#include "output.h"
#include "rules.h"
#include "system.h"

#include <corale_lab.h>

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 3, MAX_SECONDS = 3600 };

#define LONGEST_CELL_NS 2e7

#define USUAL_SIZES "8,32,128,512,2K,8K,32K,128K,512K,2M,8M"

static const char *ranks, *sizes, *path = "corale.tuning";
static double seconds = 100;

static const struct poptOption options[] = {
    {"ranks", 'n', POPT_ARG_STRING, &ranks, 0, "Team sizes to measure (default: all cores, a quarter, ..., 2)", "LIST"},
    {"sizes", 's', POPT_ARG_STRING, &sizes, 0, "Bytes in one rank's block (default: 8 to 8M, by fours)", "LIST"},
    {"output", 'o', POPT_ARG_STRING, &path, 0, "The file to write (default: corale.tuning); - is standard output",
     "FILE"},
    {"seconds", 't', POPT_ARG_DOUBLE | POPT_ARGFLAG_SHOW_DEFAULT, &seconds, 0, "Stop measuring after this long", "S"},
    POPT_TABLEEND,
};

static const struct usage usage = {
    NULL,
    "Times the algorithms of each collective on this machine, which should be idle,\n"
    "and writes a rule for each size.",
    "corale tune -o node.tuning && export CORALE_TUNING=$PWD/node.tuning",
};

static int by_value(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) - (*(const size_t *)left < *(const size_t *)right);
}

/* The first rule that matches wins, so the limits must rise. */
static struct numbers rising(struct numbers numbers)
{
    qsort(numbers.at, numbers.count, sizeof *numbers.at, by_value);
    return numbers;
}

static const char *team_sizes(void)
{
    struct numbers teams = list_numbers("ranks", ranks ?: "2", 2, MAX_RANKS);
    for (int size = cores_usable(); !ranks && size > 2; size /= 4)
        numbers_add(&teams, (size_t)size);
    teams = rising(teams);
    const char *list = NULL;
    for (size_t i = 0; i < teams.count; i++)
        list = text_append(list, ",", text("%zu", teams.at[i]));
    return list;
}

/* Every algorithm that has a rival somewhere, after the built-in choice. */
static const char *rivals(void)
{
    const char *list = "default";
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        const char *name = NULL;
        for (int i = 0; rules_can_choose(collective) && (name = corale_algorithm_name(collective, i)); i++)
            if (!text_after(text(",%s,", list), text(",%s,", name)))
                list = text_append(list, ",", name);
    }
    return list;
}

static int by_buffer(const void *left, const void *right, void *team)
{
    const struct cell *a = left;
    const struct cell *b = right;
    size_t bytes[] = {a->size * cell_blocks(a, *(int *)team), b->size * cell_blocks(b, *(int *)team)};
    return by_value(bytes, bytes + 1) ?: (int)a->collective - (int)b->collective;
}

/* The cheapest first, since a job that runs out of time leaves its last cells out. */
static struct cells contested_cells(int largest_team)
{
    struct cells cells = {0};
    struct numbers bytes = list_numbers("sizes", sizes ?: USUAL_SIZES, sizeof(double), MAX_SIZE);
    for (size_t i = 0; i < bytes.count; i++)
        for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
            if (rules_can_choose(collective) && (collective != CORALE_BARRIER || i == 0))
                APPEND(cells, (struct cell){collective, FORM_BLOCKING, CORNER_PLAIN, CORALE_BASIC_DOUBLE, CORALE_OP_SUM,
                                            collective == CORALE_BARRIER ? 0 : bytes.at[i]});
    if (cells.count)
        qsort_r(cells.at, cells.count, sizeof *cells.at, by_buffer, &largest_team);
    return cells;
}

static bool is_entrant(const struct setup *setup, const struct cell *cell)
{
    const char *forced = setup->settings.at[1];
    const char *name = NULL;
    for (int i = 0; (name = corale_algorithm_name(cell->collective, i)) && strcmp(name, forced) != 0;)
        i++;
    return name || !*forced;
}

/* With the built-in choice, in any team. */
static size_t cells_not_run(const struct study *study)
{
    size_t missed = 0;
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count)
        for (size_t cell = 0; cell < study->cells.count; cell++)
            missed += study_result(study, first, cell)->timing.outcome == OUTCOME_PENDING;
    return missed;
}

int tune_command(int argc, const char **argv)
{
    int64_t start = now_ns();
    cli_parse(argc, argv, options, &usage);
    if (!(seconds > 0 && seconds <= MAX_SECONDS))
        cli_refuse("--seconds: expected more than 0, and at most %d", MAX_SECONDS);
    cli_check(corale_set("tuning", NULL));
    cli_check(corale_settings_check());
    output_check("output", path);

    struct setup_options chosen = {team_sizes(), "compact", "native", "private"};
    words_add(&chosen.settings, text("algorithm=%s", rivals()));
    struct study study = {setups_choose(&chosen), .rounds = ROUNDS, .wants = is_entrant,
                          .spares_long_exchanges = !sizes};
    int largest_team = study.setups.at[study.setups.count - 1].ranks;
    study.cells = contested_cells(largest_team);
    /* Most cells are not wanted in most set-ups, which leaves time for the warm-ups and the launches. */
    double share_ns = seconds * 1e9 / (double)(ROUNDS * study.setups.count * study.cells.count);
    study.cell_ns = share_ns < LONGEST_CELL_NS ? share_ns : LONGEST_CELL_NS;
    study.deadline = start + (int64_t)(seconds * 1e9);
    if (cores_are_crowded(largest_team))
        cli_warn("there are more ranks than CPUs, so their rules will suit crowded jobs only");
    study_run(&study);
    if (study.troubled || !rules_are_founded(&study))
        cli_fail("%s; nothing was written", study.troubled ? "a job failed" : "too little time to compare anything");

    size_t missed = cells_not_run(&study);
    if (missed)
        cli_warn("time ran out for %zu of the largest calls, which keep their built-in rules: see --seconds", missed);
    FILE *file = output_open(path);
    rules_print(file, &study);
    output_close(file, path);
    if (file != stdout)
        printf("Wrote %s. To use it:\n  export CORALE_TUNING=%s\n", path, text_quoted(path_resolve(path) ?: path));
    return 0;
}
