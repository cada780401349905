/* A long bcast in slices: a scatter up the tiers that hold the root, then an allgather down all of them.
 *
 * In a tree, one rank fetches the whole vector for its package, and the root's cache sends it out once for each child.
 * Here all ranks of a group share the fetching, and the vector leaves the root's cache less than twice. */
#include "core/algorithms/descend.h"

/* Of two halves of the team, one reads straight from the other. Slices of the whole would cross the borders within each
 * half once more. */
INLINE bool is_halving(const struct tier *tier)
{
    return tier->depth == 0 && tier->blocks == 2;
}

/* After the tier's step up. */
INLINE struct range slice_wanted(const struct call *call, const struct tier *tier)
{
    return own_slice(call, is_halving(tier) ? block_in(tier, tier->own) : group_of(tier));
}

static bool pass_up(struct call *call, const struct tier *tier)
{
    if (!is_halving(tier))
        return offer_up(call, tier);
    struct range held = own_slice(call, block_in(tier, tier->own));
    return held.start == held.end || offer(call, step_up(call, tier), held, (struct range){0, 0},
                                           overlapping(call, block_in(tier, !tier->own), held, true));
}

/* The root has every slice, and its buffer may be read-only. */
static bool take_up(struct call *call, const struct tier *tier)
{
    if (call->lane->rank != call->root)
        return fetch(call, block_in(tier, block_of_root(call, tier)), slice_wanted(call, tier), step_up(call, tier),
                     NULL);
    release(call, step_up(call, tier));
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    bool at_root = call->lane->rank == call->root;
#define TIER (&tree->tier[at->index])
    BEGIN(call);
    first_segment(call, call->lane->chunk);
    at->answer_due = false;
    at->grain = LINE;
    do {
        rewind_ring(call);
        at->piece = at->result = result_space(call);
        if (call->out.type && at_root)
            block_read(&call->out, at->offset, at->length, at->result);
        for (at->index = 0; at->index < tree->tiers; at->index++) {
            call->lends = at->index == 0; /* a later fetch may write any other tier's slice again */
            at->cursor = slice_wanted(call, TIER).start;
            if (block_of_root(call, TIER) == TIER->own)
                AWAIT(call, pass_up(call, TIER));
            if (block_of_root(call, TIER) != NOBODY)
                AWAIT(call, take_up(call, TIER));
        }
        at->index -= is_halving(TIER - 1);
        while (at->index-- > 0) {
            call->lends = at->index == 0;
            AWAIT(call, offer_down(call, TIER, false));
            if (block_of_root(call, TIER) == TIER->own) /* which has held the segment since the way up */
                release(call, step_down(call, TIER));
            else
                AWAIT(call, fetch_down(call, TIER, NULL));
        }
        if (call->out.type && !at_root)
            block_write(&call->out, at->offset, at->length, at->result);
    } while (next_segment(call, 2 * (uint64_t)tree->height));
    END(call);
}

/* Every rank forwards, so one that computes during a non-blocking call would hold up most others. And a segment takes
 * many steps in a row. */
static bool fits(const struct shape *shape)
{
    return !shape->queued && shape->chunk >= (size_t)8 * KIB;
}

const struct algorithm algorithm_spread = {"spread", ONLY(CORALE_BCAST), step, fits};
