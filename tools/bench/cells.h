/* The cells that a set of options asks for. */
#pragma once

#include "worker/cell.h"

enum { MAX_SIZE = 1 << 30 };

struct cells {
    struct cell *at;
    size_t count;
};

/* Lists, as they were typed. */
struct cell_options {
    const char *collectives, *sizes, *forms, *corners, *types, *ops;
    int one_by_one;      /* leave the first form, corner, or type and op in one respect at a time */
    unsigned in_variety; /* bits of the collectives for which to leave them at all; 0 for all */
};

/* Every combination that means something. Sizes vary fastest. */
struct cells cells_choose(const struct cell_options *options);

const char *form_name(size_t form);
const char *corner_name(size_t corner);
/* All but the size, as in "allreduce float max in-place". What is usual goes unsaid. */
const char *cell_series(const struct cell *cell);
const char *cell_title(const struct cell *cell);
