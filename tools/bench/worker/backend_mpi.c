/* MPI's default error handler ends the job on any failure. */
#include "backend.h"

#include <mpi.h>

#if MPI_VERSION < 4 && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define INIT(Name, ...) MPI_##Name##_init(__VA_ARGS__)
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define INIT(Name, ...) MPIX_##Name##_init(__VA_ARGS__)
#else
#define NO_PERSISTENT_FORM
#define INIT(Name, ...) MPI_ERR_OTHER
#endif

static struct {
    const struct cell *cell;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    int counts[MAX_RANKS], offsets[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
} current;

static MPI_Datatype type_of(corale_basic basic)
{
    const MPI_Datatype types[CORALE_BASICS] = {
        [CORALE_BASIC_INT8] = MPI_INT8_T,
        [CORALE_BASIC_INT16] = MPI_INT16_T,
        [CORALE_BASIC_INT32] = MPI_INT32_T,
        [CORALE_BASIC_INT64] = MPI_INT64_T,
        [CORALE_BASIC_INT128] = MPI_DATATYPE_NULL,
        [CORALE_BASIC_UINT8] = MPI_UINT8_T,
        [CORALE_BASIC_UINT16] = MPI_UINT16_T,
        [CORALE_BASIC_UINT32] = MPI_UINT32_T,
        [CORALE_BASIC_UINT64] = MPI_UINT64_T,
        [CORALE_BASIC_FP16] = MPI_DATATYPE_NULL,
        [CORALE_BASIC_BF16] = MPI_DATATYPE_NULL,
        [CORALE_BASIC_FLOAT] = MPI_FLOAT,
        [CORALE_BASIC_DOUBLE] = MPI_DOUBLE,
        [CORALE_BASIC_LONG_DOUBLE] = MPI_LONG_DOUBLE,
        [CORALE_BASIC_FLOAT128] = MPI_DATATYPE_NULL,
        [CORALE_BASIC_FLOAT_COMPLEX] = MPI_C_FLOAT_COMPLEX,
        [CORALE_BASIC_DOUBLE_COMPLEX] = MPI_C_DOUBLE_COMPLEX,
        [CORALE_BASIC_LONG_DOUBLE_COMPLEX] = MPI_C_LONG_DOUBLE_COMPLEX,
        [CORALE_BASIC_FLOAT128_COMPLEX] = MPI_DATATYPE_NULL,
        [CORALE_BASIC_INT16_INT] = MPI_SHORT_INT,
        [CORALE_BASIC_INT32_INT] = MPI_2INT,
        [CORALE_BASIC_INT64_INT] = MPI_LONG_INT,
        [CORALE_BASIC_FLOAT_INT] = MPI_FLOAT_INT,
        [CORALE_BASIC_DOUBLE_INT] = MPI_DOUBLE_INT,
        [CORALE_BASIC_LONG_DOUBLE_INT] = MPI_LONG_DOUBLE_INT,
        [CORALE_BASIC_FLOAT_FLOAT] = MPI_2REAL,
        [CORALE_BASIC_DOUBLE_DOUBLE] = MPI_2DOUBLE_PRECISION,
    };
    return types[basic];
}

static MPI_Op op_of(corale_op_code code)
{
    const MPI_Op ops[] = {
        [CORALE_OP_SUM] = MPI_SUM,      [CORALE_OP_PROD] = MPI_PROD,     [CORALE_OP_MIN] = MPI_MIN,
        [CORALE_OP_MAX] = MPI_MAX,      [CORALE_OP_LAND] = MPI_LAND,     [CORALE_OP_LOR] = MPI_LOR,
        [CORALE_OP_LXOR] = MPI_LXOR,    [CORALE_OP_BAND] = MPI_BAND,     [CORALE_OP_BOR] = MPI_BOR,
        [CORALE_OP_BXOR] = MPI_BXOR,    [CORALE_OP_MINLOC] = MPI_MINLOC, [CORALE_OP_MAXLOC] = MPI_MAXLOC,
        [CORALE_OP_USER] = MPI_OP_NULL,
    };
    return ops[code];
}

bool backend_offers(const struct cell *cell)
{
#ifdef NO_PERSISTENT_FORM
    if (cell->form == FORM_PERSISTENT)
        return false;
#endif
    return type_of(cell->basic) != MPI_DATATYPE_NULL;
}

void *backend_alloc_shared(size_t bytes)
{
    void *buffer = NULL;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, (void *)&buffer);
    return buffer;
}

void backend_free_shared(void *buffer)
{
    MPI_Free_mem(buffer);
}

static void user_op(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    pattern_user_op(current.cell, left, right, (size_t)*count);
}

/* The arguments come with their trailing comma, since a barrier has none. */
#define ISSUE(Name, name, ...)                                                                                         \
    (form == FORM_BLOCKING      ? MPI_##Name(__VA_ARGS__ current.comm)                                                 \
     : form == FORM_NONBLOCKING ? MPI_I##name(__VA_ARGS__ current.comm, &current.request)                              \
                                : INIT(Name, __VA_ARGS__ current.comm, MPI_INFO_NULL, &current.request))

static int issue(const struct workload *load, int root)
{
    bool in_place = workload_in_place(load, root);
    bool scatters = load->traits->rooted == FROM_ROOT;
    const void *send = in_place && !scatters ? MPI_IN_PLACE : load->send;
    void *recv = in_place && scatters ? MPI_IN_PLACE : load->recv;
    enum form form = load->cell->form;
    int count = (int)load->count;
    const int *counts = current.counts;
    const int *at = current.offsets;
    MPI_Datatype type = current.type;
    MPI_Op op = current.op;
    switch (load->cell->collective) {
    case CORALE_BARRIER:
        return ISSUE(Barrier, barrier, );
    case CORALE_BCAST:
        return ISSUE(Bcast, bcast, recv, count, type, root, );
    case CORALE_REDUCE:
        return ISSUE(Reduce, reduce, send, recv, count, type, op, root, );
    case CORALE_ALLREDUCE:
        return ISSUE(Allreduce, allreduce, send, recv, count, type, op, );
    case CORALE_REDUCE_SCATTER_BLOCK:
        return ISSUE(Reduce_scatter_block, reduce_scatter_block, send, recv, count, type, op, );
    case CORALE_REDUCE_SCATTER:
        return ISSUE(Reduce_scatter, reduce_scatter, send, recv, counts, type, op, );
    case CORALE_SCAN:
        return ISSUE(Scan, scan, send, recv, count, type, op, );
    case CORALE_EXSCAN:
        return ISSUE(Exscan, exscan, send, recv, count, type, op, );
    case CORALE_GATHER:
        return ISSUE(Gather, gather, send, count, type, recv, count, type, root, );
    case CORALE_SCATTER:
        return ISSUE(Scatter, scatter, send, count, type, recv, count, type, root, );
    case CORALE_ALLGATHER:
        return ISSUE(Allgather, allgather, send, count, type, recv, count, type, );
    case CORALE_ALLTOALL:
        return ISSUE(Alltoall, alltoall, send, count, type, recv, count, type, );
    case CORALE_GATHERV:
        return ISSUE(Gatherv, gatherv, send, count, type, recv, counts, at, type, root, );
    case CORALE_SCATTERV:
        return ISSUE(Scatterv, scatterv, send, counts, at, type, recv, count, type, root, );
    case CORALE_ALLGATHERV:
        return ISSUE(Allgatherv, allgatherv, send, count, type, recv, counts, at, type, );
    case CORALE_ALLTOALLV:
        return ISSUE(Alltoallv, alltoallv, send, counts, at, type, recv, counts, at, type, );
    default:
        return ISSUE(Alltoallw, alltoallw, send, counts, at, current.types, recv, counts, at, current.types, );
    }
}

void backend_open(const struct workload *load)
{
    const struct cell *cell = current.cell = load->cell;
    current.comm = MPI_COMM_WORLD;
    current.type = type_of(cell->basic);
    current.op = op_of(cell->op);
    if (cell->corner == CORNER_SUBTEAM)
        MPI_Comm_split(MPI_COMM_WORLD, load->team, load->rank, &current.comm);
    if (cell->corner == CORNER_STRIDED) {
        MPI_Type_create_resized(type_of(cell->basic), 0, (MPI_Aint)load->pattern.stride, &current.type);
        MPI_Type_commit(&current.type);
    }
    if (cell->op == CORALE_OP_USER)
        MPI_Op_create(user_op, true, &current.op);
    int unit = cell->collective == CORALE_ALLTOALLW ? (int)load->pattern.stride : 1;
    for (int peer = 0; peer < load->ranks; peer++) {
        current.counts[peer] = (int)load->counts[peer];
        current.offsets[peer] = (int)load->offsets[peer] * unit;
        current.types[peer] = current.type;
    }
    /* corale sets a communicator up in a blocking call, once a few have passed. */
    for (int i = 0; i < 8; i++)
        MPI_Barrier(current.comm);
    if (cell->form == FORM_PERSISTENT)
        issue(load, 0);
}

void backend_call(const struct workload *load, int root)
{
    if (load->cell->form == FORM_PERSISTENT)
        MPI_Start(&current.request);
    else
        issue(load, root);
    if (load->cell->form != FORM_BLOCKING)
        MPI_Wait(&current.request, MPI_STATUS_IGNORE);
}

const char *backend_algorithm(const struct workload *load)
{
    (void)load;
    return NULL;
}

void backend_close(void)
{
    if (current.cell->form == FORM_PERSISTENT)
        MPI_Request_free(&current.request);
    if (current.cell->op == CORALE_OP_USER)
        MPI_Op_free(&current.op);
    if (current.cell->corner == CORNER_STRIDED)
        MPI_Type_free(&current.type);
    if (current.cell->corner == CORNER_SUBTEAM)
        MPI_Comm_free(&current.comm);
}
