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

enum { ROUNDS = 3, MAX_SECONDS = 3600 };

#define LONGEST_CELL_NS 2e7

static const char *ranks, *path = "corale.tuning";
static double seconds = 100;

static const struct poptOption options[] = {
    {"ranks", 'n', POPT_ARG_STRING, &ranks, 0, "Team sizes to measure (default: all cores, a quarter, ..., 2)", "LIST"},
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

/* Rising, as the first rule that matches wins. */
static const char *team_sizes(void)
{
    struct numbers sizes = ranks ? list_numbers("ranks", ranks, 2, MAX_RANKS) : list_numbers("ranks", "2", 2, 2);
    for (int size = cores_usable(); !ranks && size > 2; size /= 4)
        numbers_add(&sizes, (size_t)size);
    qsort(sizes.at, sizes.count, sizeof *sizes.at, by_value);
    const char *list = NULL;
    for (size_t i = 0; i < sizes.count; i++)
        list = text_append(list, ",", text("%zu", sizes.at[i]));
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

/* Small sizes first, since a job that runs out of time leaves its last cells out. */
static struct cells contested_cells(void)
{
    struct cells cells = {0};
    for (size_t size = 8; size <= 8 << 20; size *= 4)
        for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
            if (rules_can_choose(collective) && (collective != CORALE_BARRIER || size == 8))
                APPEND(cells, (struct cell){collective, FORM_BLOCKING, CORNER_PLAIN, CORALE_BASIC_DOUBLE, CORALE_OP_SUM,
                                            collective == CORALE_BARRIER ? 0 : size});
    return cells;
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
    struct study study = {setups_choose(&chosen), contested_cells(), .rounds = ROUNDS};
    double share_ns = seconds * 1e9 / (double)(ROUNDS * study.setups.count * study.cells.count);
    study.cell_ns = share_ns / 2 < LONGEST_CELL_NS ? share_ns / 2 : LONGEST_CELL_NS;
    study.deadline = start + (int64_t)(seconds * 1e9);
    if (cores_are_crowded(study.setups.at[study.setups.count - 1].ranks))
        cli_warn("there are more ranks than CPUs, so their rules will suit crowded jobs only");
    study_run(&study);
    if (study.troubled || !rules_are_founded(&study))
        cli_fail("%s; nothing was written", study.troubled ? "a job failed" : "too little time to compare anything");

    FILE *file = output_open(path);
    rules_print(file, &study);
    output_close(file, path);
    if (file != stdout)
        printf("Wrote %s. To use it:\n  export CORALE_TUNING=%s\n", path, text_quoted(path_resolve(path) ?: path));
    return 0;
}
