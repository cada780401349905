/* corale: collectives among the processes of one node, through shared memory.
 *
 * Every function that returns a corale_status leaves the cause of a failure in corale_error(). The library
 * never exits. A call refused for its arguments changes nothing. Any other failure of a collective breaks
 * its team: later calls that move data return the same error, and the team can only be freed.
 *
 * All members of a team issue the same collectives in the same order. One thread at a time may use a team;
 * different teams are independent. */
#ifndef CORALE_H
#define CORALE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CORALE_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum corale_status {
    CORALE_OK,
    CORALE_ERR_ARGUMENT,
    CORALE_ERR_SETTING,     /* a bad value, or a placement that the system forbids */
    CORALE_ERR_RESOURCE,    /* out of memory or descriptors, or past a limit */
    CORALE_ERR_UNREACHABLE, /* the ranks cannot share memory */
    CORALE_ERR_MISMATCH,    /* the ranks disagree about a call, a setting or the version */
    CORALE_ERR_PEER_LOST,   /* a member died or left */
    CORALE_ERR_TIMEOUT,
    CORALE_ERR_HOST,       /* a callback, or the MPI library below, failed */
    CORALE_ERR_UNSUPPORTED /* a team that spans nodes does not offer this call */
} corale_status;

/* The message of this thread's latest failure. The library owns it, and the next failure overwrites it. */
CORALE_API const char *corale_error(void);
CORALE_API const char *corale_version(void);

/* ---- Teams ---- */

typedef struct corale_team corale_team;

/* What a library that embeds corale supplies. The struct is copied; `context` must outlive the team. */
typedef struct corale_host {
    int rank;
    int size;
    /* Gathers `bytes` from every rank into `all`, in rank order, and returns 0 on success.
     * Called only from corale_team_create. Started requests do not advance meanwhile. */
    int (*allgather)(void *context, const void *mine, void *all, size_t bytes);
    /* Called while corale waits, so that the host's own transfers advance. May be NULL. */
    void (*progress)(void *context);
    void *context;
} corale_host;

/* Collective. Succeeds on all ranks or on none. */
CORALE_API corale_status corale_team_create(const corale_host *host, corale_team **team);
/* Forms a team among `size` processes of one user that pass the same `name` (1 to 64 bytes).
 * The name is free again on return. */
CORALE_API corale_status corale_team_join(const char *name, int rank, int size, corale_team **team);
/* Local: finishes this rank's requests from corale_start, and waits for no other member. NULL is ignored. */
CORALE_API void corale_team_free(corale_team *team);
CORALE_API int corale_team_rank(const corale_team *team);
CORALE_API int corale_team_size(const corale_team *team);

/* ---- Types ---- */

typedef struct corale_type corale_type;

typedef enum corale_basic {
    CORALE_BASIC_INT8,
    CORALE_BASIC_INT16,
    CORALE_BASIC_INT32,
    CORALE_BASIC_INT64,
    CORALE_BASIC_INT128,
    CORALE_BASIC_UINT8,
    CORALE_BASIC_UINT16,
    CORALE_BASIC_UINT32,
    CORALE_BASIC_UINT64,
    CORALE_BASIC_FP16, /* both 16-bit floats are reduced in fp32 and rounded once */
    CORALE_BASIC_BF16,
    CORALE_BASIC_FLOAT,
    CORALE_BASIC_DOUBLE,
    CORALE_BASIC_LONG_DOUBLE,
    CORALE_BASIC_FLOAT128,
    CORALE_BASIC_FLOAT_COMPLEX,
    CORALE_BASIC_DOUBLE_COMPLEX,
    CORALE_BASIC_LONG_DOUBLE_COMPLEX,
    CORALE_BASIC_FLOAT128_COMPLEX,
    /* For MINLOC and MAXLOC: a C struct of a value and an index. */
    CORALE_BASIC_INT16_INT,
    CORALE_BASIC_INT32_INT,
    CORALE_BASIC_INT64_INT,
    CORALE_BASIC_FLOAT_INT,
    CORALE_BASIC_DOUBLE_INT,
    CORALE_BASIC_LONG_DOUBLE_INT,
    CORALE_BASIC_FLOAT_FLOAT,
    CORALE_BASIC_DOUBLE_DOUBLE,
    CORALE_BASICS
} corale_basic;

/* Lives for ever. NULL if `basic` is out of range. */
CORALE_API const corale_type *corale_basic_type(corale_basic basic) __attribute__((const));

#define CORALE_BYTE corale_basic_type(CORALE_BASIC_UINT8)
#define CORALE_INT32 corale_basic_type(CORALE_BASIC_INT32)
#define CORALE_INT64 corale_basic_type(CORALE_BASIC_INT64)
#define CORALE_UINT32 corale_basic_type(CORALE_BASIC_UINT32)
#define CORALE_UINT64 corale_basic_type(CORALE_BASIC_UINT64)
#define CORALE_FP16 corale_basic_type(CORALE_BASIC_FP16)
#define CORALE_BF16 corale_basic_type(CORALE_BASIC_BF16)
#define CORALE_FLOAT corale_basic_type(CORALE_BASIC_FLOAT)
#define CORALE_DOUBLE corale_basic_type(CORALE_BASIC_DOUBLE)

/* `blocks` runs of `count` elements. The first lies at byte `offset`, the next `stride` bytes further. */
typedef struct corale_field {
    const corale_type *type;
    size_t count;
    ptrdiff_t offset;
    size_t blocks;
    ptrdiff_t stride;
} corale_field;

/* A type whose element is these fields, in this order, and whose elements lie `extent` bytes apart.
 * It keeps the fields' types alive. Ranks may use different types for the same bytes. */
CORALE_API corale_status corale_type_create(const corale_field *fields, size_t count, ptrdiff_t extent,
                                            corale_type **type);
/* Requests that use the type keep it alive. NULL is ignored. */
CORALE_API void corale_type_free(corale_type *type);
CORALE_API size_t corale_type_size(const corale_type *type); /* bytes of data in one element */
CORALE_API ptrdiff_t corale_type_extent(const corale_type *type);

/* ---- Operations ---- */

typedef enum corale_op_code {
    CORALE_OP_SUM,
    CORALE_OP_PROD,
    CORALE_OP_MIN,
    CORALE_OP_MAX,
    CORALE_OP_LAND,
    CORALE_OP_LOR,
    CORALE_OP_LXOR,
    CORALE_OP_BAND,
    CORALE_OP_BOR,
    CORALE_OP_BXOR,
    CORALE_OP_MINLOC,
    CORALE_OP_MAXLOC,
    CORALE_OP_USER
} corale_op_code;

/* Sets right[i] = left[i] op right[i] for `count` elements laid out as the call's type.
 * It must be associative, must not change `left`, and must not call corale. */
typedef void corale_user_function(const void *left, void *right, size_t count, void *context);

/* A built-in op applies to a basic type, or to a type made of one basic type alone. */
typedef struct corale_op {
    corale_op_code code;
    bool commutative; /* of a user op: false keeps the operands in rank order */
    corale_user_function *function;
    void *context;
} corale_op;

static inline corale_op corale_builtin_op(corale_op_code code)
{
    corale_op op = {code, true, NULL, NULL};
    return op;
}

static inline corale_op corale_user_op(corale_user_function *function, void *context, bool commutative)
{
    corale_op op = {CORALE_OP_USER, commutative, function, context};
    return op;
}

#define CORALE_SUM corale_builtin_op(CORALE_OP_SUM)
#define CORALE_PROD corale_builtin_op(CORALE_OP_PROD)
#define CORALE_MIN corale_builtin_op(CORALE_OP_MIN)
#define CORALE_MAX corale_builtin_op(CORALE_OP_MAX)

/* ---- Any collective, in any form ---- */

/* Each means what its namesake means in MPI. */
typedef enum corale_collective {
    CORALE_BARRIER,
    CORALE_BCAST,
    CORALE_REDUCE,
    CORALE_ALLREDUCE,
    CORALE_REDUCE_SCATTER_BLOCK,
    CORALE_REDUCE_SCATTER,
    CORALE_SCAN,
    CORALE_EXSCAN,
    CORALE_GATHER,
    CORALE_SCATTER,
    CORALE_ALLGATHER,
    CORALE_ALLTOALL,
    CORALE_GATHERV,
    CORALE_SCATTERV,
    CORALE_ALLGATHERV,
    CORALE_ALLTOALLV,
    CORALE_ALLTOALLW,
    CORALE_COLLECTIVES
} corale_collective;

/* As `send.data` (`recv.data` at the root of a scatter): the input already lies in the other buffer. */
#define CORALE_IN_PLACE ((void *)1)

/* A buffer of one block, or of one block for each rank. */
typedef struct corale_buffer {
    const void *data; /* written, if this is the `recv` side */
    const corale_type *type;
    size_t count;                    /* elements in a block, where all blocks are alike */
    const size_t *counts;            /* or, for each rank: the v and w collectives, and reduce_scatter */
    const ptrdiff_t *offsets;        /* where each rank's block starts, in elements; in bytes for alltoallw */
    const corale_type *const *types; /* for each rank: alltoallw */
} corale_buffer;

/* A bcast uses `recv` alone. A reduction takes its type and counts from `recv` on every rank, and only
 * `data` from `send`. Fields that a collective does not use on this rank are ignored. */
typedef struct corale_call {
    corale_collective collective;
    corale_buffer send;
    corale_buffer recv;
    corale_op op;
    int root;
} corale_call;

typedef struct corale_request corale_request;

/* Blocking. */
CORALE_API corale_status corale_run(corale_team *team, const corale_call *call);
/* Non-blocking. The buffers and the arrays belong to the request until it completes. It advances
 * whenever this process tests or waits for anything in corale. */
CORALE_API corale_status corale_start(corale_team *team, const corale_call *call, corale_request **request);
/* Persistent. Collective and blocking. The arrays belong to the request until it is freed. Ranks may
 * restart different requests in different orders. */
CORALE_API corale_status corale_prepare(corale_team *team, const corale_call *call, corale_request **request);
CORALE_API corale_status corale_restart(corale_request *request);
/* Once the request is complete, these return the collective's own status. Neither frees it. */
CORALE_API corale_status corale_test(corale_request *request, bool *complete);
CORALE_API corale_status corale_wait(corale_request *request);
/* Waits for the request if it is still running. NULL is ignored. */
CORALE_API void corale_request_free(corale_request *request);

/* ---- Shorthands for corale_run ---- */

CORALE_API corale_status corale_barrier(corale_team *team);
CORALE_API corale_status corale_bcast(corale_team *team, void *data, size_t count, const corale_type *type, int root);
CORALE_API corale_status corale_reduce(corale_team *team, const void *send, void *recv, size_t count,
                                       const corale_type *type, corale_op op, int root);
CORALE_API corale_status corale_allreduce(corale_team *team, const void *send, void *recv, size_t count,
                                          const corale_type *type, corale_op op);
CORALE_API corale_status corale_gather(corale_team *team, const void *send, void *recv, size_t count,
                                       const corale_type *type, int root);
CORALE_API corale_status corale_scatter(corale_team *team, const void *send, void *recv, size_t count,
                                        const corale_type *type, int root);
CORALE_API corale_status corale_allgather(corale_team *team, const void *send, void *recv, size_t count,
                                          const corale_type *type);
CORALE_API corale_status corale_alltoall(corale_team *team, const void *send, void *recv, size_t count,
                                         const corale_type *type);

/* A bcast whose receivers do not know the root. Exactly one rank passes `sending`; all learn who it was
 * in `root`, which may be NULL. */
CORALE_API corale_status corale_bcast_from_any(corale_team *team, void *data, size_t count, const corale_type *type,
                                               bool sending, int *root);

/* ---- Shared buffers ---- */

/* Page-aligned memory that the members of any team read directly, so that a collective on it needs no
 * staging copy. Local. A forked child shares it with its parent. */
CORALE_API corale_status corale_alloc(size_t bytes, void **buffer);
CORALE_API corale_status corale_free(void *buffer); /* NULL is ignored */

/* ---- Settings ---- */

/* Overrides CORALE_<NAME> for teams and buffers made from now on. NULL restores the default.
 * No other thread may be making one meanwhile. */
CORALE_API corale_status corale_set(const char *name, const char *value);

#ifdef __cplusplus
}
#endif

#endif
