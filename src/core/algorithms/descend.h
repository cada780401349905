/* An allgather of one segment, down the tiers of the tree: the way back from climb.h.
 *
 * On each tier, the segment that a group holds becomes one that each of its blocks holds. A rank's slices lie at
 * at->result. Each byte enters a block once, and all of the block's ranks share that work. */
#pragma once

#include "core/algorithms/climb.h"

INLINE uint64_t step_down(const struct call *call, const struct tier *tier)
{
    return call->at.step + (uint64_t)(tree_of(call)->height + tier->depth);
}

/* For a call that has no way up: its first post is then in step 0, whose slot is warm. */
INLINE void start_at_top(struct call *call)
{
    call->at.step = -(uint64_t)tree_of(call)->height;
}

/* NOBODY if the root lies outside the tier's group. */
static inline int block_of_root(const struct call *call, const struct tier *tier)
{
    int position = tree_of(call)->position_of[call->root];
    for (int block = 0; block < tier->blocks && position >= tier->bounds[0]; block++)
        if (position < tier->bounds[block + 1])
            return block;
    return NOBODY;
}

/* These go down only into the blocks that hold the root. */
INLINE bool descends_to_root(const struct call *call)
{
    return is_one_of(call->collective, ONLY(CORALE_REDUCE) | GATHERS);
}

/* If not, this rank is done with the segment once it has made its offer. */
INLINE bool descends_into_own(const struct call *call, const struct tier *tier)
{
    return !descends_to_root(call) || block_of_root(call, tier) == tier->own;
}

/* `answered`: its readers have it already, and need only be told. */
static inline bool offer_down(struct call *call, const struct tier *tier, bool answered)
{
    struct range slice = own_slice(call, group_of(tier));
    struct range wanted = own_slice(call, block_in(tier, tier->own));
    struct range kept = {0, 0};
    struct readers readers = {tree_of(call), (int)(tier - tree_of(call)->tier), READERS_OF_SLICE,
                              (int)slicing_of(call).grains, false};
    call->at.cursor = wanted.start;
    if (slice.start == slice.end)
        return true;
    if (answered)
        return send_copy(call, step_down(call, tier), NULL, 0, readers);
    if (descends_to_root(call)) {
        readers = overlapping(call, block_in(tier, block_of_root(call, tier)), slice, true);
        kept = descends_into_own(call, tier) ? wanted : kept;
    }
    return offer(call, step_down(call, tier), slice, kept, readers);
}

/* So that the next few posts of a fetch travel at once. */
static inline void expect_slices(const struct call *call, struct holders holders, struct range wanted, uint64_t step,
                                 bool with_payloads)
{
    size_t cursor = call->at.cursor;
    for (size_t end, asked = 0; end = wanted.end, cursor < end && asked < SLOTS; cursor = end, asked++) {
        struct spot spot = locate(call, holders, cursor, &end);
        expect(call, spot.rank, step, with_payloads ? spot.slice_bytes : 0);
    }
}

/* Completes `wanted`, from at->cursor on, out of the slices that `holders` post in `step`. If they have left all of it
 * at `answers`, their posts only say so. */
static inline bool fetch(struct call *call, struct holders holders, struct range wanted, uint64_t step,
                         const char *answers)
{
    struct progress *at = &call->at;
    struct block result = block_of_bytes(at->result, at->length);
    for (size_t end, taken = 0; end = wanted.end, at->cursor < end; at->cursor = end) {
        struct spot spot = locate(call, holders, at->cursor, &end);
        if (spot.rank == call->lane->rank)
            continue;
        if (holders.count > 2 && taken++ % SLOTS == 0 && is_worth_expecting(call, spot.rank, step))
            expect_slices(call, holders, wanted, step, !answers);
        const char *payload = receive(call, spot.rank, step, answers ? 0 : spot.slice_bytes);
        if (!payload)
            return false;
        if (answers)
            bring(answers + (at->cursor - wanted.start), &result, at->cursor, end - at->cursor, false);
        else
            take(call, spot.rank, step, payload + spot.offset, &result, at->cursor, end - at->cursor);
    }
    release(call, step);
    return true;
}

INLINE bool fetch_down(struct call *call, const struct tier *tier, const char *answers)
{
    return fetch(call, group_of(tier), own_slice(call, block_in(tier, tier->own)), step_down(call, tier), answers);
}
