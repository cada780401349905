/* Gives a lane its ring, when a call first needs more than a slot holds.
 *
 * The members vote, because the size of a post shapes every algorithm. Nobody waits for memory: a lane
 * that gets a small ring, or none, works in smaller pieces and asks again later. */
#pragma once

#include "core/lane.h"

bool ring_vote(struct lane *lane);

/* True once the call may go on. */
INLINE bool ring_provide(struct call *call)
{
    size_t blocks = is_one_of(call->collective, BLOCKWISE) ? (size_t)call->lane->size : 1;
    return call->bytes < call->lane->team->slot_below[call->collective] ||
           (call->bytes * blocks <= INLINE_BYTES && !is_one_of(call->collective, UNEVEN)) || ring_vote(call->lane);
}
