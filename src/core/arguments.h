/* From a corale_call to a measured call, or to an error that names the bad argument. Inline, for brief.h. */
#pragma once

#include "core/measure.h"

#include <corale_lab.h>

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

INLINE corale_status check_uneven(const corale_call *call, const char *name, const corale_buffer *buffer,
                                  const void *data, int size, size_t *largest)
{
    bool typed = call->collective == CORALE_ALLTOALLW;
    if (!buffer->counts || (!buffer->offsets && call->collective != CORALE_REDUCE_SCATTER) || (typed && !buffer->types))
        return REFUSE(call, "`%s` has no `%s`", name,
                      !buffer->counts    ? "counts"
                      : !buffer->offsets ? "offsets"
                                         : "types");
    corale_status status = CORALE_OK;
    *largest = 0;
    for (int rank = 0; status == CORALE_OK && rank < size; rank++) {
        *largest = max_size(*largest, buffer->counts[rank]);
        if (typed && buffer->counts[rank])
            status = check_block(call, name, data, buffer->counts[rank], buffer->types[rank], (size_t)size);
    }
    return typed ? status : check_block(call, name, data, *largest, buffer->type, (size_t)size);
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
    return check_uneven(call, name, buffer, data, size, &side->count);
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
    call->reducer.op.commutative |= op->code != CORALE_OP_USER;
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
    call->plain = false;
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

static inline corale_status take_call(const corale_team *team, const corale_call *asked, struct call *call)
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
