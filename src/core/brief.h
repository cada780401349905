/* The path of the commonest calls: small, blocking ones.
 *
 * It runs the same algorithms as call_run, so ranks need not agree on taking it. Inlined where the struct call never
 * has its address taken, it keeps the call in registers. The verbs then wait by themselves, so it runs straight
 * through, in half the instructions. Entry points inline it for plain types; team_run has copies for the rest. */
#pragma once

#include "core/algorithms/bundle.h"
#include "core/algorithms/collect.h"
#include "core/algorithms/deal.h"
#include "core/algorithms/flat.h"
#include "core/algorithms/scatter.h"
#include "core/drive.h"
#include "core/measure.h"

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

/* After call_measure_sizes. */
INLINE bool call_is_brief(const struct call *call, corale_collective collective, const corale_team *team)
{
    size_t bytes = is_one_of(collective, UNEVEN) ? largest_block(call, collective, team->rank) : call->bytes;
    return (bytes || collective == CORALE_BARRIER) && bytes < team->brief_below[collective] &&
           !lane_needs_renewal(team->blocking) && !team_is_broken(team);
}

INLINE bool brief_step(struct call *call, corale_collective collective, enum pace pace)
{
    const struct algorithm *algorithm = brief_algorithm(collective);
    call->pace = pace;
    bool done = algorithm == &algorithm_flat      ? flat_step(call, collective)
                : algorithm == &algorithm_bundle  ? bundle_step(call)
                : algorithm == &algorithm_collect ? collect_step(call)
                : algorithm == &algorithm_scatter ? scatter_step(call)
                                                  : deal_step(call, collective);
    if (UNLIKELY(!done))
        return false;
    call->lane->last_algorithm = algorithm;
    finish_call(call->lane);
    return true;
}

/* For a bound call. Returns false if the team breaks. */
INLINE bool call_run_brief(struct call *call, corale_collective collective, const corale_team *team)
{
    call_begin(team->blocking, call, false);
    stamp_lane(call);
    start_progress(call);
    if (is_one_of(collective, EVEN) && LIKELY(flat_post_bytes(call, collective, call->bytes) <= INLINE_BYTES))
        return brief_step(call, collective, PACE_TINY);
    return brief_step(call, collective, PACE_BRIEF);
}
