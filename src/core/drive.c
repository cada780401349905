#include "core/drive.h"

#include "core/request.h"
#include "core/ring.h"
#include "core/watch.h"

/* Sequences wrap after 2^32 calls. Forgetting old ones this often keeps every comparison well in range. */
#define RENEWAL (SEQUENCE_CALL << 28)

static COLD bool renew(struct lane *lane)
{
    if (!lane_is_drained(lane))
        return false;
    lane_reset(lane);
    return true;
}

INLINE bool open_call(struct call *call)
{
    struct lane *lane = call->lane;
    const corale_team *team = lane->team;
    if (UNLIKELY(!lane->box)) {
        call->algorithm = team->bridge ? team->bridge->choose(team, call) : &algorithm_alone;
    } else {
        if (!call->inner) {
            lane->signature = call->signature;
            lane->bytes = call->bytes;
            if (UNLIKELY(lane->chunk < team->chunk) && !ring_provide(call))
                return false;
        }
        lane->end = lane->base + SEQUENCE_CALL;
        if (UNLIKELY(lane->base % RENEWAL == 0) && !renew(lane))
            return false;
        struct shape shape = {call->bytes, call->reducer.element, lane->chunk, (size_t)lane->size};
        call->algorithm =
            UNLIKELY(call->root == NOBODY) ? &algorithm_announce : choose(team->choices, call->collective, &shape);
    }
    call->phase = PHASE_RUNNING;
    call->lends = !call->in_place;
    call->lent = false;
    call->at.resume = call->at.received = 0;
    call->at.step = call->at.offset = call->at.echoes = 0;
    return true;
}

INLINE void own_lines(const void *start, size_t bytes)
{
    for (size_t line = 0; line < bytes; line += LINE)
        cpu_prefetch_for_write((const char *)start + line);
}

/* If the next call is like this one, its first post goes into lines that this core already owns. Fetching
 * more of the ring would hold up the return. */
INLINE void warm_next_post(struct lane *lane)
{
    own_lines(&lane->box->posts[slot_of(lane->base)], POST_HEADER + lane->warm);
    if (lane->warm_ring && hold_is_known_over(lane, &lane->buffers[lane->next_buffer])) {
        own_lines(lane->ring->start + lane->next_buffer * lane->chunk, min_size(lane->chunk, (size_t)2 * KIB));
        lane->warm_ring = false;
    }
}

INLINE void finish_call(struct lane *lane)
{
    lane->base += SEQUENCE_CALL;
    mailbox_release(lane->box, lane->base);
    atomic_store_explicit(&lane->awaited, NOBODY, memory_order_relaxed);
    lane_moved(lane);
    warm_next_post(lane);
}

INLINE bool advance(struct call *call)
{
    struct lane *lane = call->lane;
    if (call->phase == PHASE_OPENING && !open_call(call))
        return false;
    if (LIKELY(call->phase == PHASE_RUNNING)) {
        if (!call->algorithm->step(call))
            return false;
        lane->last_algorithm = call->algorithm;
        if (LIKELY(lane->box))
            finish_call(lane);
        call->phase = PHASE_LENDING;
    }
    return LIKELY(!call->lent) || lane_is_drained(lane);
}

bool call_advance(struct call *call)
{
    return advance(call);
}

void lane_rest(struct lane *lane, struct waiter *waiter)
{
    int awaited = atomic_load_explicit(&lane->awaited, memory_order_relaxed);
    waiter_rest(waiter, &lane->team->manners, awaited == NOBODY ? NULL : &lane->links[awaited].box->bell);
}

corale_status call_run(struct lane *lane, struct call *call)
{
    struct lane *local = lane->local;
    struct waiter waiter = {0};
    unsigned moves = 0;
    call_begin(lane, call, false);
    while (LIKELY(!team_is_broken(local->team))) {
        if (advance(call))
            return CORALE_OK;
        unsigned now = atomic_load_explicit(&local->moves, memory_order_relaxed);
        if (now != moves)
            waiter = (struct waiter){0};
        moves = now;
        if (waiter_spin(&waiter, &local->team->manners))
            continue;
        if (requests_advance())
            waiter = (struct waiter){0};
        lane_watch(local);
        lane_rest(local, &waiter);
    }
    return team_failure(local->team);
}
