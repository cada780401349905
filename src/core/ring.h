/* Gives a lane its ring, when a call first needs more than a slot holds.
 *
 * The members vote, because the size of a post shapes every algorithm. Nobody waits for memory: a lane that gets a
 * small ring, or none, asks again later. Meanwhile it borrows a large one for each long call, by another vote. */
#pragma once

#include "core/lane.h"

/* A step function, for a call that has yet to open. */
bool ring_seek(struct call *call);

/* Of an even call: its vector, or all its blocks. */
INLINE size_t ring_span(const struct call *call)
{
    return call->bytes * (is_one_of(call->collective, BLOCKWISE) ? (size_t)call->lane->size : 1);
}

/* True once the call may go on. */
INLINE bool ring_provide(struct call *call)
{
    return call->bytes < call->lane->team->slot_below[call->collective] ||
           (ring_span(call) <= INLINE_BYTES && !is_one_of(call->collective, UNEVEN)) || ring_seek(call);
}

/* Ends a loan. All posts must have been released. */
void ring_give_back(struct lane *lane);
