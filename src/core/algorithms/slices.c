/* Large reductions: a reduce-scatter up the tiers of the tree (climb.h), then an allgather down them (descend.h).
 * A reduce goes down only into the blocks that hold the root.
 *
 * On the way down, a rank answers in place: it writes its slice of the result over the operands that it
 * folded, whose lines are in its cache, and posts only that it has. An operand's owner cannot have reused
 * the slot, as it waits for that answer. Where an operand is lent, the answer travels as a payload.
 *
 * Lending is safe even in place: a rank overwrites a range only with a result that depends on every read
 * of it. */
#include "core/algorithms/descend.h"

/* Returns false if someone needs the answer as a payload. */
static bool answer_in_place(const struct call *call, const struct tier *tier)
{
    if (!answers_in_place(call, tier))
        return false;
    struct range slice = own_slice(call, group_of(tier));
    uint64_t step = step_up(call, tier);
    bool all = true;
    for (int block = 0; block < tier->blocks; block++)
        for (size_t cursor = slice.start, end; end = slice.end, cursor < end; cursor = end) {
            struct spot spot = locate(call, block_in(tier, block), cursor, &end);
            if (spot.rank == call->lane->rank)
                continue;
            if (was_lent(call, spot.rank, step))
                all = false;
            else if (tier->depth > 0)
                copy_bytes(payload_of(call->lane, spot.rank, step) + spot.offset, call->at.result + cursor,
                           end - cursor);
        }
    return all;
}

/* NULL if they come as payloads. A rank that posted no operand awaits no answer. */
static const char *answers_for(const struct call *call, const struct tier *tier)
{
    const struct lane *lane = call->lane;
    uint64_t step = step_up(call, tier);
    bool in_place = answers_in_place(call, tier) && has_posted(lane, step) && !was_lent(call, lane->rank, step);
    return in_place ? payload_of(lane, lane->rank, step) : NULL;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    const struct holders team = {0, tree->size};
    uint64_t height = (uint64_t)tree->height;
    bool rooted = descends_to_root(call);
    /* A segment of one element cannot be sliced, and a rank would fold a whole group's. Only a user op has such long
     * ones. */
    size_t element = call->reducer.element;
    if (UNLIKELY(element > INLINE_BYTES) && 2 * element > min_size(call->bytes, call->lane->chunk) && tree->size > 3)
        return (call->algorithm = &algorithm_relay)->step(call);
#define TIER (&tree->tier[at->index])
    BEGIN(call);
    first_segment(call, call->lane->chunk);
    at->answer_due = !rooted;
    at->grain = max_size(reducer_elements(&call->reducer, LINE), 1) * call->reducer.element;
    do {
        call->lends = true;
        rewind_ring(call);
        at->piece = operand(call, at->offset, at->length);
        at->result = result_space(call);
        for (at->index = 0; at->index < tree->tiers; at->index++) {
            AWAIT(call, offer_up(call, TIER));
            AWAIT(call, fold_slice(call, TIER));
        }
        /* A slice of the result has everyone's operand in it, so all have left the previous segment. */
        if (own_slice(call, team).start < own_slice(call, team).end)
            settle(call, at->step);

        while (at->index-- > 0) {
            call->lends = at->index == 0; /* a lower tier's fetch may write this tier's slice again */
            at->more = answer_in_place(call, TIER);
            AWAIT(call, offer_down(call, TIER, at->more));
            if (!descends_into_own(call, TIER))
                break;
            AWAIT(call, fetch_down(call, TIER, answers_for(call, TIER)));
        }
        if (!rooted)
            settle(call, at->step + height);
        deliver(call, at->result);
    } while (next_segment(call, 2 * height));
    rewind_ring(call); /* so that the buffer that is warmed is the one that the next call takes */
    END(call);
}

const struct algorithm algorithm_slices = {"slices", ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE) | REDUCE_SCATTERS,
                                           step, NULL};
