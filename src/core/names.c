/* The names of collectives and ops. */
#include "shmem/base.h"

#include <corale_lab.h>

const char *corale_version(void)
{
    return CORALE_VERSION;
}

const char *corale_collective_name(corale_collective collective)
{
    static const char *const names[CORALE_COLLECTIVES] = {
        [CORALE_BARRIER] = "barrier",
        [CORALE_BCAST] = "bcast",
        [CORALE_REDUCE] = "reduce",
        [CORALE_ALLREDUCE] = "allreduce",
        [CORALE_REDUCE_SCATTER_BLOCK] = "reduce_scatter_block",
        [CORALE_REDUCE_SCATTER] = "reduce_scatter",
        [CORALE_SCAN] = "scan",
        [CORALE_EXSCAN] = "exscan",
        [CORALE_GATHER] = "gather",
        [CORALE_SCATTER] = "scatter",
        [CORALE_ALLGATHER] = "allgather",
        [CORALE_ALLTOALL] = "alltoall",
        [CORALE_GATHERV] = "gatherv",
        [CORALE_SCATTERV] = "scatterv",
        [CORALE_ALLGATHERV] = "allgatherv",
        [CORALE_ALLTOALLV] = "alltoallv",
        [CORALE_ALLTOALLW] = "alltoallw",
    };
    return (size_t)collective < COUNT_OF(names) ? names[collective] : NULL;
}

const char *corale_op_name(corale_op_code code)
{
    static const char *const names[] = {
        [CORALE_OP_SUM] = "sum",   [CORALE_OP_PROD] = "prod",     [CORALE_OP_MIN] = "min",
        [CORALE_OP_MAX] = "max",   [CORALE_OP_LAND] = "land",     [CORALE_OP_LOR] = "lor",
        [CORALE_OP_LXOR] = "lxor", [CORALE_OP_BAND] = "band",     [CORALE_OP_BOR] = "bor",
        [CORALE_OP_BXOR] = "bxor", [CORALE_OP_MINLOC] = "minloc", [CORALE_OP_MAXLOC] = "maxloc",
        [CORALE_OP_USER] = "user",
    };
    return (size_t)code < COUNT_OF(names) ? names[code] : NULL;
}
