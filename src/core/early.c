#include "core/early.h"

#include "core/algorithms/flat.h"
#include "core/drive.h"

/* Such a call holds no vote, so it takes exactly one call's sequences. */
static bool is_one_post(const struct call *call)
{
    return is_one_of(call->collective, EVEN) && call->bytes < call->lane->brief_below[call->collective];
}

static bool only_receives(const struct call *call)
{
    return call->phase == PHASE_RUNNING && is_one_post(call) && call->at.resume;
}

static bool give(struct call *call, uint64_t step)
{
    if (!is_one_post(call) || needs_renewal(call->lane->base + step))
        return false;
    call->pace = PACE_EARLY;
    call->at.step = step;
    call->at.offset = 0;
    call->at.length = call->bytes;
    bool given = flat_give(call, call->collective);
    call_begin(call->lane, call, false);
    return given;
}

void queue_post_early(struct lane *lane)
{
    if (!only_receives(&lane->first->call))
        return;
    int awaited = atomic_load_explicit(&lane->awaited, memory_order_relaxed);
    uint64_t sequence = lane->awaited_sequence;
    struct corale_request *request = lane->first->next;
    for (uint64_t calls = 1; request && calls < SLOTS; calls++, request = request->next)
        if (!request->given && !(request->given = give(&request->call, calls * SEQUENCE_CALL)))
            break;
    lane_awaits(lane, awaited, true, sequence);
}
