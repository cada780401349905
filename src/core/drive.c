#include "core/drive.h"

#include "core/request.h"
#include "core/ring.h"
#include "core/verbs/post.h"
#include "core/watch.h"

static COLD bool renew(struct lane *lane)
{
    if (!lane_is_drained(lane))
        return false;
    lane_reset(lane);
    return true;
}

/* Of a call that has opened, so that no vote is under way. */
INLINE bool holds_loan(const struct call *call)
{
    return call->lane->other.chunk && !call->inner;
}

INLINE bool open_call(struct call *call)
{
    struct lane *lane = call->lane;
    const corale_team *team = lane->team;
    if (UNLIKELY(!lane->box)) {
        call->algorithm = team->bridge ? team->bridge->choose(team, call) : &algorithm_alone;
    } else {
        if (!call->inner) {
            stamp_lane(call);
            if (UNLIKELY(lane->chunk < lane->full_chunk) && !ring_provide(call))
                return false;
        }
        lane->end = lane->base + SEQUENCE_CALL;
        if (UNLIKELY(needs_renewal(lane->base)) && !renew(lane))
            return false;
        struct shape shape = shape_of(call);
        call->algorithm = UNLIKELY(call->root == NOBODY) ? &algorithm_announce : choose(team->choices, &shape);
    }
    start_progress(call);
    call->lent = holds_loan(call);
    lane_moved(lane); /* or its first wait could count from one in an earlier call */
    return true;
}

static bool end_lending(const struct call *call)
{
    struct lane *lane = call->lane;
    if (!lane_is_drained(lane))
        return false;
    if (holds_loan(call))
        ring_give_back(lane);
    return true;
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
        lane_shelve_workspace(lane);
        if (LIKELY(lane->box)) {
            finish_call(lane);
            if (LIKELY(!has_posted(lane, 0)))
                warm_next_post(lane);
        }
        call->phase = PHASE_LENDING;
    }
    return LIKELY(!call->lent) || end_lending(call);
}

bool call_advance(struct call *call)
{
    return advance(call);
}

corale_status lane_failure(struct lane *lane)
{
    if (lane->team->bridge)
        lane->team->bridge->abandon(lane);
    return team_failure(lane->local->team);
}

void lane_rest(struct lane *lane, struct waiter *waiter)
{
    int awaited = atomic_load_explicit(&lane->awaited, memory_order_relaxed);
    waiter_rest(waiter, &lane->team->manners, awaited == NOBODY ? NULL : &lane->links[awaited].box->bell);
}

/* What a blocking call does after waiter_spin said no. False once the team is broken. */
static bool lane_idle(struct lane *lane, struct waiter *waiter)
{
    if (requests_advance())
        *waiter = (struct waiter){.moves = waiter->moves};
    lane_watch(lane);
    lane_rest(lane, waiter);
    return !team_is_broken(lane->team);
}

/* The same between any two steps. */
static bool lane_pause(struct lane *lane, struct waiter *waiter)
{
    unsigned moves = atomic_load_explicit(&lane->moves, memory_order_relaxed);
    if (moves != waiter->moves)
        *waiter = (struct waiter){.moves = moves};
    return waiter_spin(waiter, &lane->team->manners) ? !team_is_broken(lane->team) : lane_idle(lane, waiter);
}

bool lane_await_post(struct lane *lane, int rank, uint64_t sequence, size_t bytes)
{
    const struct post *post = post_at(lane->links[rank].box, sequence);
    struct waiter waiter = {0};
    lane_awaits(lane, rank, true, sequence);
    lane_moved(lane);
    while (!post_arrived(post, sequence))
        if (!waiter_spin(&waiter, &lane->team->manners) && !lane_idle(lane, &waiter))
            return false;
    post_expect(post, bytes);
    return true;
}

bool lane_await_hold(struct lane *lane, struct hold *hold)
{
    struct waiter waiter = {0};
    lane_moved(lane);
    while (!hold_released(lane, hold))
        if (!lane_pause(lane, &waiter))
            return false;
    return true;
}

corale_status call_run(struct lane *lane, struct call *call)
{
    struct waiter waiter = {0};
    call_begin(lane, call, false);
    for (bool sound = !lane_is_broken(lane); LIKELY(sound); sound = lane_pause(lane->local, &waiter))
        if (advance(call))
            return CORALE_OK;
    return lane_failure(lane);
}
