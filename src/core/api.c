/* The collectives of corale.h: checks their arguments, and hands them to a lane. */
#include "core/brief.h"
#include "core/request.h"

#include <corale_lab.h>

#include <stdlib.h>

#define REFUSE(call, format, ...)                                                                                      \
    FAIL(CORALE_ERR_ARGUMENT, "%s: " format, corale_collective_name((call)->collective), ##__VA_ARGS__)

INLINE corale_status check_block(const corale_call *call, const char *side, const void *data, size_t count,
                                 const corale_type *type, size_t copies)
{
    ptrdiff_t bytes = 0;
    if (!type)
        return REFUSE(call, "`%s` has no type", side);
    /* Twice, since 16-bit floats may travel as fp32. */
    if (__builtin_mul_overflow(count, 2 * copies, &bytes) || __builtin_mul_overflow(bytes, type->size, &bytes))
        return REFUSE(call, "a count of %zu in `%s` is too large", count, side);
    if (bytes && (!data || data == CORALE_IN_PLACE))
        return REFUSE(call, "`%s` is %s", side, data ? "CORALE_IN_PLACE, which is not allowed here" : "NULL");
    return CORALE_OK;
}

static corale_status check_uneven(const corale_call *call, const char *name, const corale_buffer *buffer,
                                  const void *data, int size)
{
    bool typed = call->collective == CORALE_ALLTOALLW;
    if (!buffer->counts || (!buffer->offsets && call->collective != CORALE_REDUCE_SCATTER) || (typed && !buffer->types))
        return REFUSE(call, "`%s` has no `%s`", name,
                      !buffer->counts    ? "counts"
                      : !buffer->offsets ? "offsets"
                                         : "types");
    corale_status status = CORALE_OK;
    for (int rank = 0; status == CORALE_OK && rank < size; rank++)
        if (buffer->counts[rank] || !typed)
            status = check_block(call, name, data, buffer->counts[rank], typed ? buffer->types[rank] : buffer->type,
                                 (size_t)size);
    return status;
}

/* `data` is what the elements are checked against. */
INLINE corale_status take_side(const corale_call *call, const char *name, const corale_buffer *buffer, const void *data,
                               bool has_blocks, int size, struct side *side)
{
    side->base = buffer->data;
    side->type = buffer->type;
    side->count = buffer->count;
    if (!has_blocks || !has_counts(call->collective))
        return check_block(call, name, data, buffer->count, buffer->type, has_blocks ? (size_t)size : 1);
    side->counts = (struct numbers){buffer->counts, true};
    side->offsets = (struct numbers){buffer->offsets, true};
    side->types = buffer->types;
    return check_uneven(call, name, buffer, data, size);
}

INLINE corale_status take_reduction(const corale_team *team, const corale_call *asked, struct call *call)
{
    const corale_op *op = &asked->op;
    const void *operand = call->in_place ? asked->recv.data : asked->send.data;
    corale_status status = take_side(asked, operand || call->in_place ? "recv" : "send", &asked->recv, operand,
                                     recv_has_blocks(asked->collective), team->size, &call->recv);
    if (status != CORALE_OK)
        return status;
    const corale_type *type = asked->recv.type;
    if ((size_t)op->code > CORALE_OP_USER || (op->code == CORALE_OP_USER && !op->function))
        return REFUSE(asked, "`op` is neither built in nor has a function");
    if (op->code != CORALE_OP_USER && (type->basic == BASIC_MIXED || !team->kernels->combine[type->basic][op->code]))
        return REFUSE(asked, "the op %s does not apply to %s", corale_op_name(op->code),
                      type->basic == BASIC_MIXED ? "a type that is not of one basic type"
                                                 : corale_basic_name(type->basic));
    call->send.base = asked->send.data;
    call->reducer.op = *op;
    call->in_place |= asked->send.data == asked->recv.data;
    return CORALE_OK;
}

INLINE corale_status take_sides(const corale_team *team, const corale_call *asked, struct call *call)
{
    corale_collective collective = asked->collective;
    bool at_root = team->rank == call->root;
    bool scatters = is_one_of(collective, SCATTERS);
    call->in_place = collective > CORALE_BCAST && (at_root || !is_one_of(collective, ROOTED)) &&
                     (scatters ? asked->recv.data : asked->send.data) == CORALE_IN_PLACE;
    if (is_one_of(collective, REDUCTIONS))
        return take_reduction(team, asked, call);
    corale_status status = CORALE_OK;
    if (uses_send(collective, at_root) && (scatters || !call->in_place))
        status = take_side(asked, "send", &asked->send, asked->send.data, send_has_blocks(collective), team->size,
                           &call->send);
    if (status == CORALE_OK && uses_recv(collective, at_root) && !(scatters && call->in_place))
        status = take_side(asked, "recv", &asked->recv, asked->recv.data, recv_has_blocks(collective), team->size,
                           &call->recv);
    return status;
}

INLINE corale_status take_sizes(const corale_team *team, const corale_call *asked, struct call *call)
{
    corale_collective collective = call->collective = asked->collective;
    call->root = is_one_of(collective, ROOTED) ? asked->root : 0;
    if (call->root < 0 || call->root >= team->size)
        return REFUSE(asked, "there is no root %d in a team of %d", call->root, team->size);
    corale_status status = take_sides(team, asked, call);
    if (status != CORALE_OK)
        return status;
    if (!call_measure_sizes(call, collective, team->rank, team->size))
        return REFUSE(asked, "`send` and `recv` differ in the size of this rank's own block");
    if (is_one_of(collective, REDUCTIONS) && call->bytes &&
        (asked->send.data == CORALE_IN_PLACE ? !call->in_place : call->out.bytes && (uintptr_t)asked->recv.data <= 1))
        return REFUSE(asked, "%s",
                      asked->send.data == CORALE_IN_PLACE ? "only the root can be in place" : "`recv` is NULL");
    return CORALE_OK;
}

static corale_status take_call(const corale_team *team, const corale_call *asked, struct call *call)
{
    if (!team || !asked)
        return FAIL(CORALE_ERR_ARGUMENT, "`%s` is NULL", team ? "call" : "team");
    if ((size_t)asked->collective >= CORALE_COLLECTIVES)
        return FAIL(CORALE_ERR_ARGUMENT, "there is no collective numbered %d", (int)asked->collective);
    corale_status status = take_sizes(team, asked, call);
    if (status != CORALE_OK)
        return status;
    call_bind(call, call->collective, team);
    if (UNLIKELY(team->bridge) && !call_is_empty(call) && !team->bridge->choose(team, call))
        return FAIL(CORALE_ERR_UNSUPPORTED, "this %s is not offered across nodes",
                    corale_collective_name(call->collective));
    return CORALE_OK;
}

static __attribute__((noinline)) corale_status run_any(corale_team *team, const corale_call *asked)
{
    struct call call;
    corale_status status = take_call(team, asked, &call);
    return status != CORALE_OK || call_is_empty(&call) ? status : call_run(team->blocking, &call);
}

/* `collective` is asked->collective, as a constant. */
INLINE corale_status run_even(corale_team *team, const corale_call *asked, corale_collective collective)
{
    struct call call;
    call_clear_sides(&call);
    if (asked->collective != collective)
        __builtin_unreachable();
    corale_status status = take_sizes(team, asked, &call);
    if (status != CORALE_OK)
        return status;
    if (!call.send.type->plain || !call.recv.type->plain || !call_is_brief(&call, collective, team) ||
        (is_one_of(collective, REDUCTIONS) && call.reducer.op.code == CORALE_OP_USER))
        return run_any(team, asked);
    return call_run_brief(&call, collective, team) ? CORALE_OK : team_failure(team);
}

corale_status corale_run(corale_team *team, const corale_call *call)
{
#define RUN_EVEN(collective)                                                                                           \
    case collective:                                                                                                   \
        return run_even(team, call, collective);
    switch (team && call ? call->collective : CORALE_COLLECTIVES) {
        FOR_EACH_EVEN(RUN_EVEN)
    default:
        return run_any(team, call);
    }
}

corale_status corale_barrier(corale_team *team)
{
    return corale_run(team, &(corale_call){.collective = CORALE_BARRIER});
}

corale_status corale_bcast(corale_team *team, void *data, size_t count, const corale_type *type, int root)
{
    return corale_run(team, &(corale_call){CORALE_BCAST, .recv = {data, type, count}, .root = root});
}

corale_status corale_reduce(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                            corale_op op, int root)
{
    return corale_run(team, &(corale_call){CORALE_REDUCE, {send}, {recv, type, count}, op, root});
}

corale_status corale_allreduce(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                               corale_op op)
{
    return corale_run(team, &(corale_call){CORALE_ALLREDUCE, {send}, {recv, type, count}, op});
}

static corale_status run_blocks(corale_team *team, corale_collective collective, const void *send, void *recv,
                                size_t count, const corale_type *type, int root)
{
    return corale_run(team, &(corale_call){collective, {send, type, count}, {recv, type, count}, .root = root});
}

corale_status corale_gather(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                            int root)
{
    return run_blocks(team, CORALE_GATHER, send, recv, count, type, root);
}

corale_status corale_scatter(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                             int root)
{
    return run_blocks(team, CORALE_SCATTER, send, recv, count, type, root);
}

corale_status corale_allgather(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type)
{
    return run_blocks(team, CORALE_ALLGATHER, send, recv, count, type, 0);
}

corale_status corale_alltoall(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type)
{
    return run_blocks(team, CORALE_ALLTOALL, send, recv, count, type, 0);
}

corale_status corale_bcast_from_any(corale_team *team, void *data, size_t count, const corale_type *type, bool sending,
                                    int *root)
{
    corale_call asked = {CORALE_BCAST, .recv = {data, type, count}};
    struct call call;
    corale_status status = take_call(team, &asked, &call);
    if (status != CORALE_OK)
        return status;
    if (team->bridge)
        return FAIL(CORALE_ERR_UNSUPPORTED, "a bcast from an unknown root is not offered across nodes");
    if (team->size == 1 && !sending)
        return REFUSE(&asked, "the only rank is not sending");
    asked.root = sending ? team->rank : NOBODY;
    call_on_bytes(&call, CORALE_BCAST, NULL, &asked.root, sizeof asked.root, NOBODY);
    call_measure(&call, team);
    if ((status = call_run(team->blocking, &call)) != CORALE_OK)
        return status;
    if (root)
        *root = asked.root;
    return corale_run(team, &asked);
}

/* ---- Requests ---- */

struct own_request {
    struct corale_request request;
    corale_team *team;
    struct lane *lane; /* of a persistent one */
    size_t held;
    const corale_type *types[]; /* kept alive, and what alltoallw reads */
};

static void hold_types(struct own_request *own, struct side *side, bool has_blocks)
{
    if (!has_blocks || own->request.call.collective != CORALE_ALLTOALLW) {
        type_retain(own->types[own->held++] = side->type);
        return;
    }
    const corale_type **types = &own->types[own->held];
    for (int rank = 0; rank < own->team->size; rank++)
        type_retain(own->types[own->held++] = number_at(side->counts, rank) ? side->types[rank] : NULL);
    side->types = types;
}

static corale_status create_request(corale_team *team, const corale_call *asked, corale_request **request)
{
    if (!request)
        return FAIL(CORALE_ERR_ARGUMENT, "`request` is NULL");
    size_t types = team && asked && asked->collective == CORALE_ALLTOALLW ? 2 * (size_t)team->size : 2;
    struct own_request *own = malloc(sizeof *own + types * sizeof(const corale_type *));
    *request = NULL;
    if (!own)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    struct call *call = &own->request.call;
    call->send.type = call->recv.type = NULL;
    corale_status status = take_call(team, asked, call);
    if (status != CORALE_OK) {
        free(own);
        return status;
    }
    own->request.completed = NULL;
    own->request.status = CORALE_OK;
    atomic_init(&own->request.running, false);
    own->team = team;
    own->lane = NULL;
    own->held = 0;
    hold_types(own, &call->send, send_has_blocks(call->collective));
    hold_types(own, &call->recv, recv_has_blocks(call->collective));
    team_retain(team);
    *request = &own->request;
    return CORALE_OK;
}

corale_status corale_start(corale_team *team, const corale_call *call, corale_request **request)
{
    corale_status status = create_request(team, call, request);
    if (status == CORALE_OK)
        request_start(team->queued, *request);
    return status;
}

corale_status corale_prepare(corale_team *team, const corale_call *call, corale_request **request)
{
    struct lane *lane = NULL;
    corale_status status = create_request(team, call, request);
    if (status == CORALE_ERR_RESOURCE && team)
        team_decline_lane(team);
    if (status != CORALE_OK)
        return status;
    if ((status = team_open_lane(team, &lane)) == CORALE_OK) {
        ((struct own_request *)*request)->lane = lane;
    } else {
        corale_request_free(*request);
        *request = NULL;
    }
    return status;
}

static bool is_complete(const void *request)
{
    return !atomic_load_explicit(&((const corale_request *)request)->running, memory_order_acquire);
}

static corale_status outcome(const corale_request *request)
{
    return request->status == CORALE_OK ? CORALE_OK : team_failure(request->call.lane->local->team);
}

corale_status corale_restart(corale_request *request)
{
    struct own_request *own = (struct own_request *)request;
    if (!own || !own->lane || !is_complete(request))
        return FAIL(CORALE_ERR_ARGUMENT, "corale_restart: the request is %s",
                    !own        ? "NULL"
                    : own->lane ? "still running"
                                : "not from corale_prepare");
    request_start(own->lane, request);
    return CORALE_OK;
}

corale_status corale_test(corale_request *request, bool *complete)
{
    if (!request || !complete)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_test: `%s` is NULL", request ? "complete" : "request");
    const struct manners *manners = &((struct own_request *)request)->team->manners;
    if (!requests_advance() && !is_complete(request))
        waiter_give_way(manners);
    *complete = is_complete(request);
    return *complete ? outcome(request) : CORALE_OK;
}

corale_status corale_wait(corale_request *request)
{
    if (!request)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_wait: `request` is NULL");
    if (!is_complete(request))
        requests_wait(request->call.lane, is_complete, request);
    return outcome(request);
}

void corale_request_free(corale_request *request)
{
    struct own_request *own = (struct own_request *)request;
    if (!own)
        return;
    if (!is_complete(request))
        requests_wait(request->call.lane, is_complete, request);
    if (own->lane)
        team_close_lane(own->lane);
    team_release(own->team);
    for (size_t i = 0; i < own->held; i++)
        type_release(own->types[i]);
    free(own);
}
