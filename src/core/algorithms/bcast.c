/* Broadcast down the fan-out tree, in pipelined pieces. A rank's children all read its one post. */
#include "core/verbs.h"

INLINE bool take_piece(struct call *call)
{
    const struct progress *at = &call->at;
    const char *piece = receive(call, at->family->parent, at->step, at->length);
    if (!piece)
        return false;
    expect_next_segment(call, at->family->parent);
    take(call, at->family->parent, at->step, piece, &call->out, at->offset, at->length);
    release(call, at->step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = call->lane->team->fan_out;
    BEGIN(call);
    at->family = lane_family(call->lane, KIN_DOWN, tree, call->root);
    first_segment(call, piece_size(call->lane, call->bytes));
    do {
        if (at->family->parent != NOBODY)
            AWAIT(call, take_piece(call));
        if (at->family->members > 1)
            AWAIT(call, send_block(call, at->step, &call->out, at->offset, at->length, to_children(tree, at->family)));
    } while (next_segment(call, 1));
    END(call);
}

const struct algorithm algorithm_bcast = {"tree", ONLY(CORALE_BCAST), step, NULL};
