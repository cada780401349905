#include "rules.h"

#include "cli.h"
#include "lists.h"

#include <corale_lab.h>

#include <math.h>
#include <string.h>

/* An algorithm replaces the built-in choice only if it wins by more than the noise. */
#define CLEAR_WIN 1.1

struct winner {
    const char *algorithm; /* NULL if the cell was not timed */
    double gain;           /* over the built-in choice */
    size_t bytes;          /* as a rule counts them */
};

bool rules_can_choose(corale_collective collective)
{
    const struct traits *traits = cell_traits(&(struct cell){collective});
    return corale_algorithm_name(collective, 1) && (!traits->counted || traits->reduces);
}

bool rules_are_founded(const struct study *study)
{
    for (size_t i = 0; i < study->cells.count * study->setups.count; i++)
        if (study->results[i].ratio > 0)
            return true;
    return false;
}

/* Not the built-in choice by name: the rule covers smaller teams too, for which that differs. */
static struct winner winner_of(const struct study *study, size_t first, size_t index)
{
    const struct cell *cell = &study->cells.at[index];
    const struct traits *traits = cell_traits(cell);
    const struct timing *built_in = &study_result(study, first, index)->timing;
    size_t blocks = traits->reduces && traits->send == BLOCK_PER_RANK ? (size_t)study->setups.at[first].ranks : 1;
    struct winner winner = {built_in->outcome == OUTCOME_TIMED ? "default" : NULL, 1, cell->size * blocks};
    for (size_t setup = first + 1; setup < first + setups_alike(study->setups, first); setup++) {
        const struct result *result = study_result(study, setup, index);
        if (result->ratio > fmax(CLEAR_WIN, winner.gain) && strcmp(result->timing.algorithm, built_in->algorithm) != 0)
            winner = (struct winner){result->timing.algorithm, result->ratio, winner.bytes};
    }
    return winner;
}

static void print_rule(FILE *to, corale_collective collective, int ranks, const char *limit, struct winner winner)
{
    fprintf(to, "%-20s %9d %9s  %s", corale_collective_name(collective), ranks, limit, winner.algorithm);
    if (winner.gain > 1)
        fprintf(to, "  # up to %.2f times as fast as the built-in choice", winner.gain);
    fputc('\n', to);
}

/* A rule reaches halfway, on a logarithmic scale, to the next size that was timed. Past the last size that
 * was timed, the choice is left to later rules. */
static void print_collective(FILE *to, const struct study *study, size_t first, corale_collective collective)
{
    int ranks = study->setups.at[first].ranks;
    struct winner open = {0};
    for (size_t cell = 0; cell < study->cells.count; cell++) {
        struct winner next = winner_of(study, first, cell);
        if (study->cells.at[cell].collective != collective || !next.algorithm)
            continue;
        if (open.algorithm && strcmp(open.algorithm, next.algorithm) != 0)
            print_rule(to, collective, ranks, size_text((size_t)sqrt((double)open.bytes * (double)next.bytes)), open);
        else
            next.gain = fmax(next.gain, open.gain);
        open = next;
    }
    if (open.algorithm)
        print_rule(to, collective, ranks, open.bytes ? size_text(2 * open.bytes) : "any", open);
}

void rules_print(FILE *to, const struct study *study)
{
    corale_machine machine;
    cli_check(corale_machine_describe(&machine));
    fprintf(to,
            "corale-tuning 1\nmachine %s\n\n"
            "# The first rule that matches a call wins, and built-in rules follow these. A limit may be `any`.\n"
            "# Bytes are the whole vector of a reduction, and one rank's block otherwise.\n"
            "%-20s %9s %9s  %s\n",
            machine.name, "# collective", "max_ranks", "max_bytes", "algorithm");
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count) {
        fputs(first ? "\n" : "", to);
        for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
            print_collective(to, study, first, collective);
    }
}
