/* Barrier and short allreduce in one pass up the tiers, where a tree goes up and down. On each, a rank posts the fold
 * of its block, and takes that of every other block from the rank opposite. So each border is crossed once. */
#include "core/algorithms/climb.h"

static bool pass_on(struct call *call, const struct tier *tier)
{
    const struct tree *tree = tree_of(call);
    const struct progress *at = &call->at;
    struct readers readers = {tree, at->index, READERS_OPPOSITE};
    if (!send_copy(call, step_up(call, tier), at->piece, at->length, readers))
        return false;
    if (tier->depth > 0)
        warm_slot(call, step_up(call, tier + 1), at->length);
    return true;
}

static bool take_in(struct call *call, const struct tier *tier)
{
    struct progress *at = &call->at;
    uint64_t step = step_up(call, tier);
    if (!receive_from_all(call, tier->opposite, tier->blocks, step, at->length))
        return false;
    call->lane->sources[tier->own] = at->piece;
    if (at->length && !fold(call, at->result, tier->blocks, at->length))
        return false;
    at->piece = at->result;
    release(call, step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    BEGIN(call);
    first_segment(call, call->lane->chunk);
    do {
        at->piece = operand(call, at->offset, at->length);
        at->result = result_space(call);
        for (at->index = 0; at->index < tree->tiers; at->index++) {
            AWAIT(call, pass_on(call, &tree->tier[at->index]));
            AWAIT(call, take_in(call, &tree->tier[at->index]));
        }
        settle(call, at->step); /* the result has everyone's operand in it */
        deliver(call, at->result);
    } while (next_segment(call, (uint64_t)tree->height));
    END(call);
}

const struct algorithm algorithm_butterfly = {"butterfly", ONLY(CORALE_BARRIER) | ONLY(CORALE_ALLREDUCE), step, NULL};
