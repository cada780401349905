/* The path of the commonest calls: small ones.
 *
 * It runs the same algorithms as call_run, so ranks need not agree on taking it. Inlined where the struct call never
 * has its address taken, it keeps the call in registers. The verbs then wait by themselves, so it runs straight
 * through, in half the instructions. Entry points inline it for plain types; team_run has copies for the rest.
 * A non-blocking call takes it "eagerly": as far as it gets without waiting. */
#pragma once

#include "core/algorithms/bundle.h"
#include "core/algorithms/collect.h"
#include "core/algorithms/deal.h"
#include "core/algorithms/flat.h"
#include "core/algorithms/scatter.h"
#include "core/drive.h"
#include "core/measure.h"
#include "core/request.h"

/* Runs a measured call that is not empty on the team's blocking lane. */
corale_status team_run(corale_team *team, struct call *call) PRIVATE_API(team_run);

/* A side that the call does not use then counts as plain and empty. */
INLINE void call_clear_sides(struct call *call)
{
    call->send = call->recv = (struct side){.type = &basic_types[CORALE_BASIC_UINT8]};
    call->in = call->out = block_of_bytes(NULL, 0);
    call->out_start = 0;
    call->reducer = (struct reducer){0};
}

INLINE size_t largest_block(const struct call *call, corale_collective collective, int rank)
{
    bool has_all = !is_one_of(collective, ROOTED) || rank == call->root;
    size_t sent = is_one_of(collective, GATHERS | ALLGATHERS) ? call->in.bytes : 0;
    size_t received = is_one_of(collective, SCATTERS) ? call->out.bytes : 0;
    if (has_all && send_has_blocks(collective))
        sent = call->send.count * call->send.type->size;
    if (has_all && recv_has_blocks(collective))
        received = call->recv.count * call->recv.type->size;
    return max_size(sent, received);
}

/* After call_measure_sizes. `lane` is one of the team's, and `below` a table that holds for it. */
INLINE bool call_fits_lane(const struct call *call, corale_collective collective, const corale_team *team,
                           const struct lane *lane, const uint32_t *below)
{
    if (!brief_algorithm(collective))
        return false;
    size_t bytes = is_one_of(collective, UNEVEN) ? largest_block(call, collective, lane->rank) : call->bytes;
    return (bytes || collective == CORALE_BARRIER) && bytes < below[collective] && !needs_renewal(lane->base) &&
           !team_is_broken(team);
}

INLINE bool call_is_brief(const struct call *call, corale_collective collective, const corale_team *team)
{
    return call_fits_lane(call, collective, team, team->blocking, team->blocking->brief_below);
}

/* Whether a non-blocking call of an even collective is worth an attempt to finish it before it has a request. */
INLINE bool call_is_eager(const struct call *call, corale_collective collective, const corale_team *team)
{
    return !requests_pending() && call_fits_lane(call, collective, team, team->queued, team->slot_below);
}

INLINE bool run_at_pace(struct call *call, corale_collective collective, struct lane *lane, enum pace pace)
{
    call_begin(lane, call, false);
    stamp_lane(call);
    start_progress(call);
    call->pace = pace;
#define STEP_IF(name, collectives) is_one_of(collective, collectives) ? name##_step(call, collective):
    if (UNLIKELY(!(FOR_EACH_BRIEF_ALGORITHM(STEP_IF) false)))
        return false;
    lane->last_algorithm = brief_algorithm(collective);
    finish_call(lane);
    if (!is_tiny(call) || !flat_warms_surely(call, collective))
        warm_next_post(lane);
    return true;
}

/* For a bound call. Returns false if the team breaks. */
INLINE bool call_run_brief(struct call *call, corale_collective collective, const corale_team *team)
{
    struct lane *lane = call->lane = team->blocking;
    if (is_one_of(collective, EVEN) && LIKELY(flat_post_bytes(call, collective, call->bytes) <= INLINE_BYTES))
        return run_at_pace(call, collective, lane, PACE_TINY);
    return run_at_pace(call, collective, lane, PACE_BRIEF);
}

/* If this fails, the same call must be started as a request. It may have posted, and that run then does not. */
INLINE bool call_try_eagerly(struct call *call, corale_collective collective, const corale_team *team)
{
    return run_at_pace(call, collective, team->queued, PACE_EAGER);
}
