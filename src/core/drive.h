/* Takes a measured call through its life on a lane: open, step, finish. */
#pragma once

#include "core/lane.h"

/* The lane must have no other call, unless this is an inner one. */
INLINE void call_begin(struct lane *lane, struct call *call, bool inner)
{
    call->lane = lane;
    call->phase = PHASE_OPENING;
    call->inner = inner;
    call->pace = PACE_STEPPED;
    call->at.resume = 0;
}

/* Does what it can without waiting. True once the call is over. If not, see lane_is_broken. */
bool call_advance(struct call *call) PRIVATE_API(call_advance);

INLINE bool lane_is_broken(const struct lane *lane)
{
    return team_is_broken(lane->local->team);
}

/* Ends a call on a broken lane: restores the message, and returns the status. */
COLD corale_status lane_failure(struct lane *lane);

INLINE struct shape shape_of(const struct call *call)
{
    const struct lane *lane = call->lane;
    return (struct shape){call->collective, call->bytes,        call->reducer.element,
                          lane->chunk,      (size_t)lane->size, lane != lane->team->blocking};
}

/* Blocks, advancing all queued requests meanwhile. */
corale_status call_run(struct lane *lane, struct call *call) PRIVATE_API(call_run);

/* One round of the escalating wait on behalf of a lane, after waiter_spin said no. */
void lane_rest(struct lane *lane, struct waiter *waiter);

/* ---- The parts of a call's life that brief.h shares ---- */

/* Sequences wrap after 2^32 calls. Forgetting old ones every 2^28 keeps every comparison well in range. */
INLINE bool needs_renewal(uint64_t base)
{
    return base % (UINT64_C(1) << 28) == 0; /* SEQUENCE_CALL is odd */
}

INLINE void stamp_lane(const struct call *call)
{
    struct lane *lane = call->lane;
    lane->signature = call->signature;
    lane->bytes = call->bytes;
    lane->end = lane->base + SEQUENCE_CALL;
}

INLINE void start_progress(struct call *call)
{
    call->phase = PHASE_RUNNING;
    call->lends = !call->in_place;
    call->lent = call->at.overlapped = false;
    call->at.resume = call->at.received = 0;
    call->at.step = call->at.offset = call->at.echoes = call->at.far = call->at.carried = 0;
}

/* The next call's first post, if short, then goes into lines that this core already owns. Beside a ring's, a core would
 * drop prefetches, so it stores to those and to the slot. */
INLINE void warm_next_post(struct lane *lane)
{
    struct post *post = post_at(lane->box, lane->base);
    post_own(post);
    if (lane->to_warm && hold_is_known_over(lane, &lane->buffers[lane->next_buffer])) {
        spend(lane_next_buffer(lane, lane->to_warm), lane->to_warm);
        if (hold_is_known_over(lane, &lane->slots[slot_of(lane->base)]))
            spend(post->payload, 1);
        lane->to_warm = 0;
    }
}

INLINE void finish_call(struct lane *lane)
{
    lane->base += SEQUENCE_CALL;
    mailbox_release(lane->box, lane->base);
    parcels_release(&lane->parcels);
    atomic_store_explicit(&lane->awaited, NOBODY, memory_order_relaxed);
    lane_moved(lane);
}
