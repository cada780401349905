/* A cell is one collective call, as it is timed. */
#pragma once

#include <corale.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

enum form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT, FORMS };

/* One departure from the plain call. */
enum corner {
    CORNER_PLAIN,
    CORNER_IN_PLACE,
    CORNER_STRIDED,
    CORNER_MISALIGNED,
    CORNER_UNEVEN,
    CORNER_SUBTEAM,
    CORNER_BACK_TO_BACK,
    CORNER_LATE,
    CORNERS
};

struct cell {
    corale_collective collective;
    enum form form;
    enum corner corner;
    corale_basic basic;
    corale_op_code op;
    size_t size; /* of one rank's block, before rounding to whole elements */
};

enum blocks { NO_BLOCK, ONE_BLOCK, BLOCK_PER_RANK };
enum rooted { UNROOTED, FROM_ROOT, TO_ROOT };

struct traits {
    enum blocks send, recv;
    enum rooted rooted;
    bool reduces;
    bool counted; /* takes a count for each rank */
};

const struct traits *cell_traits(const struct cell *cell);
size_t cell_count(const struct cell *cell); /* elements in one block */
size_t cell_bytes(const struct cell *cell); /* of data in one block */
/* In its larger buffer. */
size_t cell_blocks(const struct cell *cell, int ranks);
/* The bytes that the busiest rank must fetch from the others. */
size_t cell_crossing_bytes(const struct cell *cell, int ranks);
/* A sub-team is every other rank, in reverse order, or all of them if that would leave one alone. */
int cell_teams(const struct cell *cell, int ranks);
