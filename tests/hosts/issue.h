/* Any MPI collective in any form, from one description. */
#pragma once

#include "harness.h"

enum collective {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    GATHERV,
    SCATTERV,
    ALLGATHERV,
    ALLTOALLV,
    ALLTOALLW,
    COLLECTIVES
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT, LARGE_COUNT, FORMS };

extern const char *const collective_names[COLLECTIVES];
extern const char *const form_names[FORMS];

/* Each array has an entry for every rank. A side of one block, or of even blocks, uses the first. */
struct side_arguments {
    void *base;
    MPI_Datatype *types;
    int *counts;
    int *offsets;
    MPI_Count *large_counts;
    MPI_Aint *large_offsets;
};

/* A bcast uses `recv`, and a reduction takes its type and counts from there. */
struct arguments {
    enum collective collective;
    struct side_arguments send, recv;
    MPI_Op op;
    int root;
    MPI_Comm comm;
};

/* Returns MPI's error code. A persistent request is made, but not started. */
int issue(const struct arguments *a, enum form form, MPI_Request *request);
