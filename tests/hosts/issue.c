#include "issue.h"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define INIT(Name) MPI_##Name##_init
#else
#include <mpi-ext.h>
#define INIT(Name) MPIX_##Name##_init
#endif

const char *const collective_names[COLLECTIVES] = {
    "barrier",        "bcast",    "reduce",  "allreduce", "reduce_scatter_block",
    "reduce_scatter", "scan",     "exscan",  "gather",    "scatter",
    "allgather",      "alltoall", "gatherv", "scatterv",  "allgatherv",
    "alltoallv",      "alltoallw"};
const char *const form_names[FORMS] = {"blocking", "nonblocking", "persistent", "large-count"};

/* clang-format off */
#define EVEN(side, N) a->side.base, a->side.N##counts[0], a->side.types[0]
#define UNEVEN(side, N) a->side.base, a->side.N##counts, a->side.N##offsets, a->side.types[0]
#define TYPED(side, N) a->side.base, a->side.N##counts, a->side.N##offsets, a->side.types

/* N prefixes the names of the arrays. The barrier has no large-count form, and is left to the caller. */
#define DISPATCH(X, N) \
    switch (a->collective) { \
    case BCAST: return X(Bcast, bcast, EVEN(recv, N), a->root); \
    case REDUCE: return X(Reduce, reduce, a->send.base, EVEN(recv, N), a->op, a->root); \
    case ALLREDUCE: return X(Allreduce, allreduce, a->send.base, EVEN(recv, N), a->op); \
    case REDUCE_SCATTER_BLOCK: \
        return X(Reduce_scatter_block, reduce_scatter_block, a->send.base, EVEN(recv, N), a->op); \
    case REDUCE_SCATTER: \
        return X(Reduce_scatter, reduce_scatter, a->send.base, a->recv.base, a->recv.N##counts, a->recv.types[0], \
                 a->op); \
    case SCAN: return X(Scan, scan, a->send.base, EVEN(recv, N), a->op); \
    case EXSCAN: return X(Exscan, exscan, a->send.base, EVEN(recv, N), a->op); \
    case GATHER: return X(Gather, gather, EVEN(send, N), EVEN(recv, N), a->root); \
    case SCATTER: return X(Scatter, scatter, EVEN(send, N), EVEN(recv, N), a->root); \
    case ALLGATHER: return X(Allgather, allgather, EVEN(send, N), EVEN(recv, N)); \
    case ALLTOALL: return X(Alltoall, alltoall, EVEN(send, N), EVEN(recv, N)); \
    case GATHERV: return X(Gatherv, gatherv, EVEN(send, N), UNEVEN(recv, N), a->root); \
    case SCATTERV: return X(Scatterv, scatterv, UNEVEN(send, N), EVEN(recv, N), a->root); \
    case ALLGATHERV: return X(Allgatherv, allgatherv, EVEN(send, N), UNEVEN(recv, N)); \
    case ALLTOALLV: return X(Alltoallv, alltoallv, UNEVEN(send, N), UNEVEN(recv, N)); \
    case ALLTOALLW: return X(Alltoallw, alltoallw, TYPED(send, N), TYPED(recv, N)); \
    default: break; \
    }

#define AS_BLOCKING(Name, name, ...) MPI_##Name(__VA_ARGS__, a->comm)
#define AS_NONBLOCKING(Name, name, ...) MPI_I##name(__VA_ARGS__, a->comm, request)
#define AS_PERSISTENT(Name, name, ...) INIT(Name)(__VA_ARGS__, a->comm, MPI_INFO_NULL, request)
#define AS_LARGE_COUNT(Name, name, ...) MPI_##Name##_c(__VA_ARGS__, a->comm)
/* clang-format on */

static int issue_blocking(const struct arguments *a)
{
    DISPATCH(AS_BLOCKING, )
    return MPI_Barrier(a->comm);
}

static int issue_nonblocking(const struct arguments *a, MPI_Request *request)
{
    DISPATCH(AS_NONBLOCKING, )
    return MPI_Ibarrier(a->comm, request);
}

static int issue_persistent(const struct arguments *a, MPI_Request *request)
{
    DISPATCH(AS_PERSISTENT, )
    return INIT(Barrier)(a->comm, MPI_INFO_NULL, request);
}

static int issue_large_count(const struct arguments *a)
{
#if MPI_VERSION >= 4 && defined MPICH
    DISPATCH(AS_LARGE_COUNT, large_)
#endif
    return issue_blocking(a);
}

int issue(const struct arguments *a, enum form form, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return form == BLOCKING      ? issue_blocking(a)
           : form == NONBLOCKING ? issue_nonblocking(a, request)
           : form == PERSISTENT  ? issue_persistent(a, request)
                                 : issue_large_count(a);
}
