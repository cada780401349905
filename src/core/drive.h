/* Takes a measured call through its life on a lane: open, step, finish. */
#pragma once

#include "core/lane.h"

/* The lane must have no other call, unless this is an inner one. */
INLINE void call_begin(struct lane *lane, struct call *call, bool inner)
{
    call->lane = lane;
    call->phase = PHASE_OPENING;
    call->inner = inner;
}

/* Does what it can without waiting. True once the call is over. If not, see lane_is_broken. */
bool call_advance(struct call *call) PRIVATE_API(call_advance);

INLINE bool lane_is_broken(const struct lane *lane)
{
    return team_is_broken(lane->local->team);
}

/* Blocks, advancing all queued requests meanwhile. */
corale_status call_run(struct lane *lane, struct call *call) PRIVATE_API(call_run);

/* One round of the escalating wait on behalf of a lane, after waiter_spin said no. */
void lane_rest(struct lane *lane, struct waiter *waiter);
