/* From an MPI call to a corale call, or to the verdict that the host must serve it. Inline, so that each
 * entry point holds only its own collective's part. */
#pragma once

#include "core/algorithms/alone.h"
#include "core/brief.h"
#include "netpath/comm.h"
#include "netpath/signatures.h"

/* Beside MPI error codes, which are not negative. */
enum { TO_HOST = -1, NOT_BRIEF = -2 };

/* What a call's types and op need while it runs. */
struct operands {
    struct user_op user_op;
    corale_status status;
    unsigned ops;        /* of the latest side's type: see struct named */
    MPI_Datatype latest; /* both sides often have the same derived type */
    const corale_type *latest_type;
    size_t held_count;
    const corale_type **held; /* room for operands_room() */
    struct type_storage storage[2];
};

INLINE size_t operands_room(corale_collective collective, const struct comm *comm)
{
    return collective == CORALE_ALLTOALLW ? 2 * (size_t)comm->size : 2;
}

INLINE void operands_release(struct operands *operands)
{
    while (operands->held_count)
        type_release(operands->held[--operands->held_count]);
}

bool operands_take_derived(struct operands *operands, const struct comm *comm, MPI_Datatype handle,
                           struct type_storage *storage, const corale_type **type);
/* Those of an alltoallw's side. */
bool operands_take_types(struct operands *operands, const struct comm *comm, const MPI_Datatype *types,
                         struct side *side);

/* Some programs make a contiguous type for every bcast. In the other collectives, this slows the basic types. */
INLINE bool take_as_bytes(const struct comm *comm, struct side *side, MPI_Datatype handle)
{
    size_t size = comm->host->packed_size ? comm->host->packed_size(handle) : 0;
    side->type = &basic_types[CORALE_BASIC_UINT8];
    return size && !__builtin_mul_overflow(side->count, size, &side->count);
}

INLINE bool take_side(struct operands *operands, const struct comm *comm, struct call *call,
                      const struct mpi_side *given, bool sends)
{
    const corale_collective collective = call->collective;
    const bool plain = call->plain;
    struct side *side = sends ? &call->send : &call->recv;
    struct type_storage *storage = &operands->storage[sends];
    side->base = given->base;
    side->count = (size_t)given->count;
    const struct named *named = named_find(given->type);
    side->type = named->type;
    operands->ops = named->ops;
    if (UNLIKELY(given->count < 0 || given->base == MPI_IN_PLACE))
        return false;
    if (plain && UNLIKELY(!side->type) && collective == CORALE_BCAST)
        return take_as_bytes(comm, side, given->type);
    if (plain ? !side->type || !side->type->plain
              : UNLIKELY(!side->type) && !operands_take_derived(operands, comm, given->type, storage, &side->type))
        return false;
    if (!(sends ? send_has_blocks(collective) : recv_has_blocks(collective)) || !has_counts(collective))
        return true;
    side->counts = given->counts;
    side->offsets = given->offsets;
    if (!given->counts.at || (!given->offsets.at && collective != CORALE_REDUCE_SCATTER))
        return false;
    side->count = max_size(side->count, numbers_largest(given->counts, 0, comm->size));
    return side->count <= PTRDIFF_MAX && /* or one was negative */
           (collective != CORALE_ALLTOALLW || operands_take_types(operands, comm, given->types, side));
}

INLINE enum reason take_op(struct operands *operands, const struct comm *comm, const struct mpi_args *args,
                           struct call *call)
{
    unsigned code = named_op(args->op);
    corale_op *op = &call->reducer.op;
    *op = corale_builtin_op((corale_op_code)code);
    if (LIKELY(code != CORALE_OP_USER))
        return operands->ops >> code & 1 || named_logical_applies(operands->ops, code) ? REASON_NONE : REASON_OP;
    int commutes = 0;
    operands->user_op = (struct user_op){args->op, args->recv.type};
    if (!call->plain) /* a brief call folds in rank order anyway */
        PMPI_Op_commutative(args->op, &commutes);
    *op = corale_user_op(comm->host->apply_op, &operands->user_op, commutes);
    return REASON_NONE;
}

/* If call->plain is set, it takes only such types, and holds none. */
INLINE enum reason take_arguments(struct operands *operands, const struct comm *comm, const struct mpi_args *args,
                                  struct call *call)
{
    const corale_collective collective = call->collective = args->collective;
    bool at_root = comm->rank == args->root;
    bool scatters = is_one_of(collective, SCATTERS);
    call->root = args->root;
    call->in_place = collective > CORALE_BCAST && (at_root || !is_one_of(collective, ROOTED)) &&
                     (scatters ? args->recv.base : args->send.base) == MPI_IN_PLACE;
    if (UNLIKELY(args->root < 0 || args->root >= comm->size))
        return REASON_ARGUMENT;
    struct mpi_side recv = args->recv;
    if (is_one_of(collective, REDUCTIONS)) {
        if (UNLIKELY(!call->in_place && args->send.base == MPI_IN_PLACE))
            return REASON_ARGUMENT;
        recv.base = collective == CORALE_REDUCE && !at_root ? NULL : recv.base;
        call->send.base = args->send.base;
        call->in_place |= args->send.base == recv.base;
    } else if (uses_send(collective, at_root) && (scatters || !call->in_place) &&
               !take_side(operands, comm, call, &args->send, true)) {
        return REASON_ARGUMENT;
    }
    if (uses_recv(collective, at_root) && !(scatters && call->in_place) &&
        !take_side(operands, comm, call, &recv, false))
        return REASON_ARGUMENT;
    return is_one_of(collective, REDUCTIONS) ? take_op(operands, comm, args, call) : REASON_NONE;
}

/* MPI may cut up a vector for a user op, but no host does if the op does not commute. So hypre and Trilinos pass whole
 * lists and structs as ints or bytes. Ranks agree only on a type's size. The limit bounds the working memory. */
INLINE void keep_record_whole(struct call *call)
{
    enum { LONGEST_RECORD = 64 * KIB };
    struct reducer *reducer = &call->reducer;
    if (is_one_of(call->collective, REDUCTIONS & ~REDUCE_SCATTERS) && UNLIKELY(!reducer->op.commutative) &&
        reducer->element <= sizeof(int64_t) && call->bytes <= LONGEST_RECORD)
        reducer->element = call->bytes;
}

/* Sets up if the time has come. Returns an MPI error code. */
COLD int comm_warm_up(struct comm *comm, const struct call *call, enum form form);
/* For a failure that the other ranks cannot see: the host cannot take the call, so the team breaks. */
COLD int comm_fail(struct comm *comm, corale_status status);

/* MPI_SUCCESS: `call` is ready for the team, or is empty. Release `operands` whatever the outcome. */
INLINE int admit(struct comm *comm, const struct mpi_args *args, enum form form, struct operands *operands,
                 struct call *call)
{
    const corale_collective collective = args->collective;
    call->plain = false;
    operands->held_count = 0;
    operands->status = CORALE_OK;
    operands->latest = MPI_DATATYPE_NULL;
    if (UNLIKELY(comm->in_host))
        return TO_HOST;
    if (UNLIKELY(comm->refusal == REASON_NEW))
        named_types_load();
    enum reason reason = comm->refusal > REASON_NEW ? comm->refusal : take_arguments(operands, comm, args, call);
    if (LIKELY(reason == REASON_NONE)) {
        if (UNLIKELY(!call_measure_sizes(call, collective, comm->rank, comm->size)))
            return comm_fail(comm, FAIL(CORALE_ERR_MISMATCH,
                                        "rank %d sends itself a block of another size than it receives", comm->rank));
        /* Open MPI drops an allgatherv whose counts are all 0, but not one of an empty type; ranks may mix the two. */
        if (collective == CORALE_ALLGATHERV && UNLIKELY(largest_block(call, collective, comm->rank) == 0))
            call->collective = CORALE_ALLGATHER;
        if (UNLIKELY(call_is_empty(call)))
            return MPI_SUCCESS;
        int code = UNLIKELY(!comm->team) ? comm_warm_up(comm, call, form) : MPI_SUCCESS;
        if (code != MPI_SUCCESS)
            return code;
        reason = comm->refusal;
    } else if (operands->status != CORALE_OK) {
        return comm_fail(comm, operands->status);
    }
    if (LIKELY(reason == REASON_NONE)) {
        call_bind(call, collective, comm->team);
        keep_record_whole(call);
        if (LIKELY(!comm->team->bridge) || comm->team->bridge->choose(comm->team, call))
            return MPI_SUCCESS;
        reason = REASON_SPANS_NODES;
    }
    report_declined(collective, form, reason);
    return TO_HOST;
}

/* An MPI error code, or TO_HOST. */
INLINE int serve_blocking(struct comm *comm, const struct mpi_args *args)
{
    const corale_type *held[operands_room(args->collective, comm)];
    struct operands operands;
    struct call call;
    operands.held = held;
    int code = admit(comm, args, FORM_BLOCKING, &operands, &call);
    if (LIKELY(code == MPI_SUCCESS)) {
        corale_status status = call_is_empty(&call) ? CORALE_OK : team_run(comm->team, &call);
        if (LIKELY(status == CORALE_OK))
            report_served(&call, FORM_BLOCKING);
        else
            code = mpi_error_from(comm->handle, status);
    }
    operands_release(&operands);
    return code;
}

/* An MPI error code, or NOT_BRIEF. A non-blocking call that this has served needs no request. */
INLINE int serve_brief(const struct comm *comm, const struct mpi_args *args, enum form form)
{
    const corale_collective collective = args->collective;
    const bool blocks = form == FORM_BLOCKING;
    const corale_team *team = comm->team;
    const struct algorithm *algorithm = brief_algorithm(collective);
    struct operands operands;
    struct call call;
    call_clear_sides(&call);
    call.plain = true;
    /* This spares a large team a second walk through the counts. */
    if (has_counts(collective) && team && comm->size > SLOTS && !team->blocking->brief_below[collective])
        return NOT_BRIEF;
    if (!algorithm || !(blocks || is_one_of(collective, EVEN)) ||
        UNLIKELY(!team || comm->in_host || take_arguments(&operands, comm, args, &call) != REASON_NONE ||
                 !call_measure_sizes(&call, collective, comm->rank, comm->size)))
        return NOT_BRIEF;
    if (LIKELY(blocks ? call_is_brief(&call, collective, team) : call_is_eager(&call, collective, team))) {
        call_bind_plain(&call, collective, team);
        if (UNLIKELY(!(blocks ? call_run_brief(&call, collective, team) : call_try_eagerly(&call, collective, team))))
            return blocks ? mpi_error_from(comm->handle, team_failure(team)) : NOT_BRIEF;
    } else if (comm->size == 1 && !call_is_empty(&call) && !team_is_broken(team)) {
        alone_step(&call, collective);
        algorithm = &algorithm_alone;
    } else {
        return NOT_BRIEF;
    }
    if (UNLIKELY(report_is_on))
        report_count(collective, form, call.bytes, algorithm->name, REASON_NONE);
    return MPI_SUCCESS;
}

/* The body of a blocking entry point's general path. `host_call` is the host's own version of it. */
#define SERVE_OR(comm, args, host_call)                                                                                \
    int code = serve_blocking(comm, args);                                                                             \
    bool by_host = code == TO_HOST;                                                                                    \
    if (by_host) {                                                                                                     \
        bool nested = (comm)->in_host;                                                                                 \
        (comm)->in_host = true;                                                                                        \
        code = (host_call);                                                                                            \
        (comm)->in_host = nested;                                                                                      \
    }
