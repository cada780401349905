/* Sets of collectives, as bit masks. */
#pragma once

#include "shmem/base.h"

#define ONLY(collective) (1U << (collective))

enum {
    GATHERS = ONLY(CORALE_GATHER) | ONLY(CORALE_GATHERV),
    SCATTERS = ONLY(CORALE_SCATTER) | ONLY(CORALE_SCATTERV),
    ALLGATHERS = ONLY(CORALE_ALLGATHER) | ONLY(CORALE_ALLGATHERV),
    ALLTOALLS = ONLY(CORALE_ALLTOALL) | ONLY(CORALE_ALLTOALLV) | ONLY(CORALE_ALLTOALLW),
    REDUCE_SCATTERS = ONLY(CORALE_REDUCE_SCATTER) | ONLY(CORALE_REDUCE_SCATTER_BLOCK),
    SCANS = ONLY(CORALE_SCAN) | ONLY(CORALE_EXSCAN),
    REDUCTIONS = ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE) | REDUCE_SCATTERS | SCANS,
    ROOTED = ONLY(CORALE_BCAST) | ONLY(CORALE_REDUCE) | GATHERS | SCATTERS,
    FROM_ROOT = ONLY(CORALE_BCAST) | SCATTERS,
    /* Some ranks only give, and may run ahead. */
    ONE_WAY = ROOTED | SCANS,
    /* A block for each rank. */
    BLOCKWISE = GATHERS | SCATTERS | ALLGATHERS | ALLTOALLS,
    /* Block sizes differ, and no choice may depend on them. */
    UNEVEN = ONLY(CORALE_GATHERV) | ONLY(CORALE_SCATTERV) | ONLY(CORALE_ALLGATHERV) | ONLY(CORALE_ALLTOALLV) |
             ONLY(CORALE_ALLTOALLW),
    EVERY_COLLECTIVE = ONLY(CORALE_COLLECTIVES) - 1,
    /* Each rank's size follows from one count. */
    EVEN = EVERY_COLLECTIVE & ~(UNEVEN | ONLY(CORALE_REDUCE_SCATTER)),
    /* A rank has different data for each other rank. */
    DEALT = SCATTERS | ALLTOALLS | REDUCE_SCATTERS,
};

/* clang-format off */
#define FOR_EACH_EVEN(X) \
    X(CORALE_BARRIER) X(CORALE_BCAST) X(CORALE_REDUCE) X(CORALE_ALLREDUCE) X(CORALE_REDUCE_SCATTER_BLOCK) \
    X(CORALE_SCAN) X(CORALE_EXSCAN) X(CORALE_GATHER) X(CORALE_SCATTER) X(CORALE_ALLGATHER) X(CORALE_ALLTOALL)
#define FOR_EACH_COLLECTIVE(X) FOR_EACH_EVEN(X) \
    X(CORALE_REDUCE_SCATTER) X(CORALE_GATHERV) X(CORALE_SCATTERV) X(CORALE_ALLGATHERV) X(CORALE_ALLTOALLV) \
    X(CORALE_ALLTOALLW)
/* clang-format on */

INLINE bool is_one_of(corale_collective collective, unsigned set)
{
    return ONLY(collective) & set;
}

/* Whether a rank's call uses that side, and whether the side then has a block for each rank. */
INLINE bool uses_send(corale_collective collective, bool at_root)
{
    return is_one_of(collective, SCATTERS) ? at_root : collective > CORALE_BCAST;
}

INLINE bool uses_recv(corale_collective collective, bool at_root)
{
    return is_one_of(collective, GATHERS) ? at_root : collective != CORALE_BARRIER;
}

INLINE bool send_has_blocks(corale_collective collective)
{
    return is_one_of(collective, SCATTERS | ALLTOALLS);
}

INLINE bool recv_has_blocks(corale_collective collective)
{
    return is_one_of(collective, GATHERS | ALLGATHERS | ALLTOALLS | REDUCE_SCATTERS);
}

/* Whether such blocks take their counts from an array. */
INLINE bool has_counts(corale_collective collective)
{
    return is_one_of(collective, UNEVEN | ONLY(CORALE_REDUCE_SCATTER));
}
