/* Passing a short result from the head of the fan-out tree to everyone. */
#pragma once

#include "core/verbs.h"

/* at->piece holds the result at `head`, and is NULL elsewhere. It then holds it everywhere, until the step
 * is released. */
INLINE bool fan_out(struct call *call, int head, uint64_t step, size_t bytes)
{
    const struct tree *tree = call->lane->team->fan_out;
    const struct family *family = lane_family(call->lane, KIN_DOWN, tree, head);
    if (!call->at.piece && !(call->at.piece = receive(call, family->parent, step, bytes)))
        return false;
    /* The head could only have it because everyone has finished the fan-in. */
    settle(call, step);
    return family->members == 1 || send_copy(call, step, call->at.piece, bytes, to_children(tree, family));
}
