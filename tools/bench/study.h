/* Times every cell in every set-up, in alternating rounds. */
#pragma once

#include "cells.h"
#include "job.h"
#include "match.h"

struct study {
    struct setups setups;
    struct cells cells;
    struct starter starter;
    int rounds;
    double cell_ns;
    int64_t late_ns;
    bool floors;
    bool (*wants)(const struct setup *setup, const struct cell *cell); /* NULL: every cell in every set-up */
    int64_t deadline;           /* 0: none. Otherwise the jobs share the time, and leave their last cells out. */
    bool spares_long_exchanges; /* their time grows as the square of the ranks, to a minute a cell */
    void (*save)(const struct study *study, void *saver); /* may be NULL; called between groups of set-ups */
    void *saver;

    struct result *results;
    const char *library; /* the MPI, as it names itself */
    bool troubled;       /* a job failed or a result was wrong, and the user has been told */
};

void study_run(struct study *study);

static inline struct result *study_result(const struct study *study, size_t setup, size_t cell)
{
    return &study->results[cell * study->setups.count + setup];
}
