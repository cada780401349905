/* MPI's predefined datatypes and ops, in corale's terms. */
#pragma once

#include "core/type.h"

#include <mpi.h>
#include <stdalign.h>

struct named {
    alignas(32) MPI_Datatype handle;
    unsigned ops; /* bit c: the built-in op with code c applies */
    const corale_type *type;
};

/* Fortran's logicals have their ops this many bits higher: the kernels' true is 1, and that of some hosts is -1. */
enum { OPS_IF_TRUE_IS_ONE = 16 };
bool named_logical_applies(unsigned ops, unsigned code);

enum { NAMED_SLOTS = 256 };

/* An open-addressed table. It lacks a few rare types, which then count as plain bytes. */
extern struct named named_types[NAMED_SLOTS];

/* Fills the table, once. MPI must be initialised. */
void named_types_load(void);

INLINE size_t handle_hash(uintptr_t handle)
{
    return (size_t)((handle * UINT64_C(0x9e3779b97f4a7c15)) >> 56);
}

/* The entry's type is NULL if the handle is not in the table. */
INLINE struct named *named_find(MPI_Datatype handle)
{
    size_t slot = handle_hash((uintptr_t)handle);
    while (UNLIKELY(named_types[slot].handle != handle) && named_types[slot].type)
        slot = (slot + 1) % NAMED_SLOTS;
    return &named_types[slot];
}

enum { OP_UNUSABLE = CORALE_OP_USER + 1 };

/* A corale_op_code, or OP_UNUSABLE. */
INLINE unsigned named_op(MPI_Op op)
{
    const MPI_Op ops[CORALE_OP_USER] = {
        [CORALE_OP_SUM] = MPI_SUM,   [CORALE_OP_PROD] = MPI_PROD,     [CORALE_OP_MIN] = MPI_MIN,
        [CORALE_OP_MAX] = MPI_MAX,   [CORALE_OP_LAND] = MPI_LAND,     [CORALE_OP_LOR] = MPI_LOR,
        [CORALE_OP_LXOR] = MPI_LXOR, [CORALE_OP_BAND] = MPI_BAND,     [CORALE_OP_BOR] = MPI_BOR,
        [CORALE_OP_BXOR] = MPI_BXOR, [CORALE_OP_MINLOC] = MPI_MINLOC, [CORALE_OP_MAXLOC] = MPI_MAXLOC,
    };
#pragma GCC unroll 12
    for (unsigned code = 0; code < CORALE_OP_USER; code++)
        if (op == ops[code])
            return code;
    return op == MPI_OP_NULL || op == MPI_REPLACE || op == MPI_NO_OP ? OP_UNUSABLE : CORALE_OP_USER;
}
