/* Any reduction whose single element is larger than a post. For each element, the ranks broadcast theirs in
 * turn, and those who need it fold it in. It holds two elements in private memory. */
#include "core/drive.h"
#include "core/measure.h"
#include "core/verbs.h"

#include <stdlib.h>

/* How many ranks' operands go into this rank's result for the current element. */
static int operands_wanted(const struct call *call)
{
    size_t offset = call->at.offset;
    if (offset < call->out_start || offset >= call->out_start + call->out.bytes)
        return 0;
    return is_one_of(call->collective, SCANS) ? call->lane->rank + (call->collective == CORALE_SCAN) : call->lane->size;
}

static void start_bcast(struct call *call, char *element)
{
    struct lane *lane = call->lane;
    if (call->at.index == lane->rank)
        block_read(&call->in, call->at.offset, call->at.length, element);
    call_on_bytes(&lane->aside, CORALE_BCAST, NULL, element, call->at.length, call->at.index);
    call_measure(&lane->aside, lane->team);
    call_begin(lane, &lane->aside, true);
}

static bool step(struct call *call)
{
    struct lane *lane = call->lane;
    struct progress *at = &call->at;
    size_t room = round_up(call->reducer.element, LINE);
    if (!lane->spare && !(lane->spare = aligned_alloc(LINE, 2 * room)))
        return watch_out_of_memory(lane);
    char *result = lane->spare;
    char *incoming = result + room;
    BEGIN(call);
    first_segment(call, call->reducer.element);
    do {
        for (at->index = 0; at->index < lane->size; at->index++) {
            start_bcast(call, at->index == 0 ? result : incoming);
            AWAIT(call, call_advance(&lane->aside));
            lane->sources[0] = result;
            lane->sources[1] = incoming;
            if (at->index > 0 && at->index < operands_wanted(call) && !fold(call, result, 2, at->length))
                return false;
        }
        deliver(call, result);
    } while (next_segment(call, 0));
    free(lane->spare);
    lane->spare = NULL;
    END(call);
}

const struct algorithm algorithm_relay = {"relay", REDUCTIONS, step, NULL};
