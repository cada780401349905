/* Derives a call's sizes, blocks and signature from its arguments. Inline, so that an entry point pays
 * only for its own collective. */
#pragma once

#include "core/call.h"
#include "core/team.h"

enum { SIGNATURE_OP = 8, SIGNATURE_ELEMENT = 16, SIGNATURE_ROOT = 32 }; /* bit positions */

INLINE void measure_reduction(struct call *call, corale_collective collective, int rank, int size)
{
    const corale_type *type = call->recv.type;
    size_t total = call->recv.count;
    size_t own = total;
    size_t before = 0;
    if (collective == CORALE_REDUCE_SCATTER) {
        total = 0;
        for (int other = 0; other < size; other++) {
            before = other == rank ? total : before;
            total += (size_t)number_at(call->recv.counts, other);
        }
        own = (size_t)number_at(call->recv.counts, rank);
    } else if (collective == CORALE_REDUCE_SCATTER_BLOCK) {
        before = own * (size_t)rank;
        total = own * (size_t)size;
    } else if ((collective == CORALE_REDUCE && rank != call->root) || (collective == CORALE_EXSCAN && rank == 0)) {
        own = 0;
    }
    call->in = side_range(call, &(struct side){call->in_place ? call->recv.base : call->send.base, type}, 0, total);
    call->out = side_range(call, &call->recv, 0, own);
    call->out_start = before * type->size;
    call->bytes = call->in.bytes;
}

/* Returns false if this rank's two sides disagree about the block that it sends to itself. */
INLINE bool call_measure_sizes(struct call *call, corale_collective collective, int rank, int size)
{
    bool both_sides = !call->in_place && (!is_one_of(collective, ROOTED) || rank == call->root);
    size_t own = 0;
    size_t counterpart = 0;
    if (collective == CORALE_BARRIER) {
        call->in = call->out = block_of_bytes("", 0); /* not NULL, which means "no room yet" */
        call->out_start = 0;
    } else if (collective == CORALE_BCAST) {
        call->out = side_range(call, &call->recv, 0, call->recv.count);
        own = counterpart = call->out.bytes;
    } else if (is_one_of(collective, REDUCTIONS)) {
        measure_reduction(call, collective, rank, size);
        return true;
    } else if (is_one_of(collective, GATHERS | ALLGATHERS)) {
        call->in = call->in_place ? side_block_as(call, collective, &call->recv, rank)
                                  : side_range(call, &call->send, 0, call->send.count);
        own = call->in.bytes;
        counterpart = both_sides ? side_block_as(call, collective, &call->recv, rank).bytes : own;
    } else if (is_one_of(collective, SCATTERS)) {
        call->out = call->in_place ? side_block_as(call, collective, &call->send, rank)
                                   : side_range(call, &call->recv, 0, call->recv.count);
        own = call->out.bytes;
        counterpart = both_sides ? side_block_as(call, collective, &call->send, rank).bytes : own;
    } else if (is_one_of(collective, ALLTOALLS)) {
        if (call->in_place)
            call->send = call->recv;
        own = side_block_as(call, collective, &call->recv, rank).bytes;
        counterpart = side_block_as(call, collective, &call->send, rank).bytes;
    }
    call->bytes = is_one_of(collective, UNEVEN) ? 0 : own;
    return own == counterpart;
}

void call_widen(struct call *call, const corale_team *team) PRIVATE_API(call_widen);

/* Where posts are laid out by all of a call's counts, their sum alone would let a mistake pass. */
INLINE uint32_t digest_of_counts(const struct call *call, int size)
{
    enum { ODD = 0x01000193 };
    uint32_t digest = 0;
    for (int rank = 0; rank < size; rank++)
        digest = digest * ODD + (uint32_t)((size_t)number_at(call->recv.counts, rank) * call->recv.type->size);
    return digest;
}

/* call_bind, for a call that needs no widening. */
INLINE void call_bind_plain(struct call *call, corale_collective collective, const corale_team *team)
{
    struct reducer *reducer = &call->reducer;
    call->signature = collective | (uint64_t)call->root << SIGNATURE_ROOT;
    if (collective == CORALE_REDUCE_SCATTER || collective == CORALE_ALLGATHERV)
        call->signature |= (uint64_t)digest_of_counts(call, team->size) << SIGNATURE_ROOT;
    reducer->element = 1;
    if (!is_one_of(collective, REDUCTIONS))
        return;
    bool user = reducer->op.code == CORALE_OP_USER;
    reducer->type = call->recv.type;
    reducer->kernels = team->kernels;
    reducer->combine = user ? NULL : team->kernels->combine[reducer->type->basic][reducer->op.code];
    reducer->element =
        call->plain || user || reducer->type->plain ? reducer->type->size : basic_types[reducer->type->basic].size;
    call->signature |= (uint64_t)reducer->op.code << SIGNATURE_OP | (reducer->element & 0xffff) << SIGNATURE_ELEMENT;
}

/* Completes call_measure_sizes for a team. A built-in op must apply to the type. */
INLINE void call_bind(struct call *call, corale_collective collective, const corale_team *team)
{
    call_bind_plain(call, collective, team);
    if (is_one_of(collective, REDUCTIONS) && call->reducer.combine && UNLIKELY(basic_is_half(call->recv.type->basic)))
        call_widen(call, team);
}

INLINE bool call_measure(struct call *call, const corale_team *team)
{
    bool consistent = call_measure_sizes(call, call->collective, team->rank, team->size);
    call_bind(call, call->collective, team);
    return consistent;
}
