/* Scatter, even or not: the root streams to each rank. It hands out one piece of every block before the
 * next, so that the receivers copy at the same time. */
#pragma once

#include "core/algorithms/keep.h"

INLINE bool scatter_give(struct call *call)
{
    const struct lane *lane = call->lane;
    struct progress *at = &call->at;
    for (int round = at->received; round < lane->size - 1; at->received = ++round) {
        int rank = round + (round >= call->root);
        struct block block = side_block(call, &call->send, rank);
        uint64_t step = step_of(lane, (struct turn){at->cursor, round});
        while (!stream_out(call, step, &block, at->cursor, to_rank(rank)))
            if (!keep_some(call))
                return false;
        at->more |= piece_of(call, &block, at->cursor).more;
    }
    at->received = 0;
    return true;
}

INLINE bool scatter_take(struct call *call)
{
    int round = call->lane->rank - (call->lane->rank > call->root);
    uint64_t step = step_of(call->lane, (struct turn){call->at.cursor, round});
    /* This lets the root get ahead: lines that are asked for while they are being written cross twice. */
    warm_next_slot(call);
    if (!stream_in(call, call->root, step, steps_per_piece(call->lane), &call->out, call->at.cursor))
        return false;
    release(call, step);
    return true;
}

INLINE bool scatter_step(struct call *call, corale_collective collective __attribute__((unused)))
{
    struct progress *at = &call->at;
    bool at_root = call->lane->rank == call->root;
    BEGIN(call);
    keep_begin(call);
    call->lends = true; /* in place too: no block is written at the root */
    at->cursor = 0;
    for (at->more = true; at->more; at->cursor++) {
        at->more = !at_root && piece_of(call, &call->out, at->cursor).more;
        AWAIT(call, at_root ? scatter_give(call) : scatter_take(call));
    }
    if (at_root)
        keep_rest(call);
    END(call);
}
