/* MPI's collectives, once, for every entry point to expand:
 *     X(name, Name, corale_collective, (parameters), (their names), (the fields of struct mpi_args))
 * The communicator is left out of all three lists; each parameter ends with a comma. COUNT and OFFSET are the
 * types of counts and displacements. */
#pragma once

#include "core/call.h"

#include <mpi.h>

struct mpi_side {
    const void *base;
    MPI_Datatype type;
    ptrdiff_t count;
    struct numbers counts;
    struct numbers offsets;
    const MPI_Datatype *types;
};

/* The sides are as in corale_call. */
struct mpi_args {
    corale_collective collective;
    struct mpi_side send, recv;
    MPI_Op op;
    int root;
};

#define UNPACK(...) __VA_ARGS__
#define NUMBERS(array)                                                                                                 \
    {                                                                                                                  \
        (array), sizeof *(array) > sizeof(int)                                                                         \
    }

/* clang-format off */
#define EVEN_PARAMETERS(side, COUNT) void *side##buf, COUNT side##count, MPI_Datatype side##type,
#define EVEN_NAMES(side) side##buf, side##count, side##type,
#define EVEN_FIELDS(side) .side = {side##buf, side##type, side##count},

#define V_PARAMETERS(side, COUNT, OFFSET) \
    void *side##buf, const COUNT side##counts[], const OFFSET side##offsets[], MPI_Datatype side##type,
#define V_NAMES(side) side##buf, side##counts, side##offsets, side##type,
#define V_FIELDS(side) .side = {side##buf, side##type, 0, NUMBERS(side##counts), NUMBERS(side##offsets)},

#define W_PARAMETERS(side, COUNT, OFFSET) \
    void *side##buf, const COUNT side##counts[], const OFFSET side##offsets[], const MPI_Datatype side##types[],
#define W_NAMES(side) side##buf, side##counts, side##offsets, side##types,
#define W_FIELDS(side) \
    .side = {side##buf, MPI_BYTE, 0, NUMBERS(side##counts), NUMBERS(side##offsets), side##types},

#define FOLD_PARAMETERS(COUNT) const void *sendbuf, EVEN_PARAMETERS(recv, COUNT) MPI_Op op,
#define FOLD_NAMES sendbuf, EVEN_NAMES(recv) op,
#define FOLD_FIELDS .send = {sendbuf}, EVEN_FIELDS(recv) .op = op,

#define FOLD(X, name, Name, collective, COUNT) \
    X(name, Name, collective, (FOLD_PARAMETERS(COUNT)), (FOLD_NAMES), (FOLD_FIELDS))

#define MPI_BARRIER_SIGNATURE(X) X(barrier, Barrier, CORALE_BARRIER, (), (), ())

/* All that have counts: every collective but the barrier. */
#define MPI_COUNTED_SIGNATURES(X, COUNT, OFFSET) \
    X(bcast, Bcast, CORALE_BCAST, \
      (EVEN_PARAMETERS(recv, COUNT) int root,), (EVEN_NAMES(recv) root,), (EVEN_FIELDS(recv) .root = root)) \
    X(reduce, Reduce, CORALE_REDUCE, \
      (FOLD_PARAMETERS(COUNT) int root,), (FOLD_NAMES root,), (FOLD_FIELDS .root = root)) \
    FOLD(X, allreduce, Allreduce, CORALE_ALLREDUCE, COUNT) \
    FOLD(X, reduce_scatter_block, Reduce_scatter_block, CORALE_REDUCE_SCATTER_BLOCK, COUNT) \
    FOLD(X, scan, Scan, CORALE_SCAN, COUNT) \
    FOLD(X, exscan, Exscan, CORALE_EXSCAN, COUNT) \
    X(reduce_scatter, Reduce_scatter, CORALE_REDUCE_SCATTER, \
      (const void *sendbuf, void *recvbuf, const COUNT counts[], MPI_Datatype type, MPI_Op op,), \
      (sendbuf, recvbuf, counts, type, op,), \
      (.send = {sendbuf}, .recv = {recvbuf, type, 0, NUMBERS(counts)}, .op = op)) \
    X(gather, Gather, CORALE_GATHER, \
      (const EVEN_PARAMETERS(send, COUNT) EVEN_PARAMETERS(recv, COUNT) int root,), \
      (EVEN_NAMES(send) EVEN_NAMES(recv) root,), (EVEN_FIELDS(send) EVEN_FIELDS(recv) .root = root)) \
    X(scatter, Scatter, CORALE_SCATTER, \
      (const EVEN_PARAMETERS(send, COUNT) EVEN_PARAMETERS(recv, COUNT) int root,), \
      (EVEN_NAMES(send) EVEN_NAMES(recv) root,), (EVEN_FIELDS(send) EVEN_FIELDS(recv) .root = root)) \
    X(allgather, Allgather, CORALE_ALLGATHER, \
      (const EVEN_PARAMETERS(send, COUNT) EVEN_PARAMETERS(recv, COUNT)), \
      (EVEN_NAMES(send) EVEN_NAMES(recv)), (EVEN_FIELDS(send) EVEN_FIELDS(recv))) \
    X(alltoall, Alltoall, CORALE_ALLTOALL, \
      (const EVEN_PARAMETERS(send, COUNT) EVEN_PARAMETERS(recv, COUNT)), \
      (EVEN_NAMES(send) EVEN_NAMES(recv)), (EVEN_FIELDS(send) EVEN_FIELDS(recv))) \
    X(gatherv, Gatherv, CORALE_GATHERV, \
      (const EVEN_PARAMETERS(send, COUNT) V_PARAMETERS(recv, COUNT, OFFSET) int root,), \
      (EVEN_NAMES(send) V_NAMES(recv) root,), (EVEN_FIELDS(send) V_FIELDS(recv) .root = root)) \
    X(scatterv, Scatterv, CORALE_SCATTERV, \
      (const V_PARAMETERS(send, COUNT, OFFSET) EVEN_PARAMETERS(recv, COUNT) int root,), \
      (V_NAMES(send) EVEN_NAMES(recv) root,), (V_FIELDS(send) EVEN_FIELDS(recv) .root = root)) \
    X(allgatherv, Allgatherv, CORALE_ALLGATHERV, \
      (const EVEN_PARAMETERS(send, COUNT) V_PARAMETERS(recv, COUNT, OFFSET)), \
      (EVEN_NAMES(send) V_NAMES(recv)), (EVEN_FIELDS(send) V_FIELDS(recv))) \
    X(alltoallv, Alltoallv, CORALE_ALLTOALLV, \
      (const V_PARAMETERS(send, COUNT, OFFSET) V_PARAMETERS(recv, COUNT, OFFSET)), \
      (V_NAMES(send) V_NAMES(recv)), (V_FIELDS(send) V_FIELDS(recv))) \
    X(alltoallw, Alltoallw, CORALE_ALLTOALLW, \
      (const W_PARAMETERS(send, COUNT, OFFSET) W_PARAMETERS(recv, COUNT, OFFSET)), \
      (W_NAMES(send) W_NAMES(recv)), (W_FIELDS(send) W_FIELDS(recv)))

#define MPI_SIGNATURES(X) MPI_BARRIER_SIGNATURE(X) MPI_COUNTED_SIGNATURES(X, int, int)
/* clang-format on */
