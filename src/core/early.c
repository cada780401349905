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

/* More long posts at once would go in the ring, which is slower than parcels. */
static size_t most_at_once(const struct call *call)
{
    return flat_post_bytes(call, call->collective, call->bytes) <= INLINE_BYTES ? SLOTS : PARCELS_EACH;
}

/* For a call with `before` others before it in the queue. */
static bool give(struct call *call, size_t before)
{
    uint64_t step = before * SEQUENCE_CALL;
    if (!is_one_post(call) || before >= most_at_once(call) || needs_renewal(call->lane->base + step))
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
    if (!only_receives(&lane->first->call) || lane_is_broken(lane))
        return;
    int awaited = atomic_load_explicit(&lane->awaited, memory_order_relaxed);
    uint64_t sequence = lane->awaited_sequence;
    struct corale_request *request = lane->first->next;
    for (size_t before = 1; request; before++, request = request->next)
        if (!request->given && !(request->given = give(&request->call, before)))
            break;
    lane_awaits(lane, awaited, true, sequence);
}
