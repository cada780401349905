/* Allreduce and barrier in one step: everyone posts, and everyone folds all posts in rank order.
 * It costs ranks^2 transfers, which small teams can afford. */
#include "core/verbs.h"

INLINE bool combine(struct call *call)
{
    struct lane *lane = call->lane;
    const struct progress *at = &call->at;
    if (!receive_from_all(call, NULL, lane->size, at->step, at->length))
        return false;
    if (at->length) {
        char *result = result_space(call);
        lane->sources[lane->rank] = operand(call, at->offset, at->length);
        if (!fold(call, result, lane->size, at->length))
            return false;
        deliver(call, result);
    }
    settle(call, at->step);
    release(call, at->step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    BEGIN(call);
    first_segment(call, call->lane->chunk);
    do {
        AWAIT(call, send(call, at->step, &call->in, at->offset, at->length, to_everyone(call)));
        AWAIT(call, combine(call));
    } while (next_segment(call, 1));
    END(call);
}

const struct algorithm algorithm_reduce_flat = {"flat", ONLY(CORALE_BARRIER) | ONLY(CORALE_ALLREDUCE), step, NULL};
