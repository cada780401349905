/* The path of the commonest calls: small ones on basic types, which the team serves with `flat`.
 *
 * It is the same protocol as call_run's, so ranks need not agree on taking it. Inlined into an entry point
 * whose struct call never has its address taken, it keeps the call in registers. The verbs then
 * wait by themselves, so it runs straight through, in half the instructions. */
#pragma once

#include "core/algorithms/flat.h"
#include "core/drive.h"
#include "core/measure.h"

/* A side that the call does not use then counts as plain. */
INLINE void call_clear_sides(struct call *call)
{
    call->send = call->recv = (struct side){.type = &basic_types[CORALE_BASIC_UINT8]};
    call->in = call->out = block_of_bytes(NULL, 0);
}

/* For a call on plain types, with a built-in op, after call_measure_sizes. */
INLINE bool call_is_brief(const struct call *call, corale_collective collective, const corale_team *team)
{
    return !call_is_empty(call) && call->bytes < team->brief_below[collective] && !lane_needs_renewal(team->blocking) &&
           !team_is_broken(team);
}

INLINE bool run_at_pace(struct call *call, corale_collective collective, enum pace pace)
{
    call->pace = pace;
    if (UNLIKELY(!flat_step(call, collective, true)))
        return false;
    call->lane->last_algorithm = &algorithm_flat;
    finish_call(call->lane);
    return true;
}

/* Returns false if the team breaks. */
INLINE bool call_run_brief(struct call *call, corale_collective collective, const corale_team *team)
{
    call->in.type = call->out.type = NULL;
    call_bind_plain(call, collective, team);
    call_begin(team->blocking, call, false);
    stamp_lane(call);
    start_progress(call);
    first_segment(call, SIZE_MAX);
    return LIKELY(flat_post_bytes(call, collective) <= INLINE_BYTES) ? run_at_pace(call, collective, PACE_TINY)
                                                                     : run_at_pace(call, collective, PACE_BRIEF);
}
