/* A reduce-scatter of one segment, up the tiers of the tree.
 *
 * At first each rank holds its own operand alone, at at->piece. On each tier, the members of a group fold what its
 * blocks hold into one segment that the group holds, cut at multiples of at->grain. Every rank thus moves O(bytes), and
 * a hardware group exports one segment, however many ranks it has. */
#pragma once

#include "core/algorithms/slicing.h"
#include "core/settings.h"
#include "core/verbs.h"

/* Where a range of the segment is. */
struct spot {
    int rank;
    size_t offset; /* in that rank's slice */
    size_t slice_bytes;
};

INLINE const struct tree *tree_of(const struct call *call)
{
    return tree_for_op(call, call->lane->team->fan_out);
}

INLINE struct slicing slicing_of(const struct call *call)
{
    uint32_t length = (uint32_t)call->at.length;
    uint32_t grain = (uint32_t)call->at.grain;
    return (struct slicing){length, grain, (length + grain - 1) / grain};
}

INLINE struct range own_slice(const struct call *call, struct holders holders)
{
    return slice_of(slicing_of(call), holders, tree_of(call)->position);
}

/* Finds the byte at `cursor` among `holders`, and lowers `end` to the end of that holder's slice. */
INLINE struct spot locate(const struct call *call, struct holders holders, size_t cursor, size_t *end)
{
    int position = holder_of(slicing_of(call), holders, cursor);
    struct range slice = slice_of(slicing_of(call), holders, position);
    *end = min_size(*end, slice.end);
    return (struct spot){tree_of(call)->rank_at[position], cursor - slice.start, slice.end - slice.start};
}

INLINE uint64_t step_up(const struct call *call, const struct tier *tier)
{
    return call->at.step + (uint64_t)(tree_of(call)->height - 1 - tier->depth);
}

/* at->answer_due: the result will come down again. Deeper down, an operand's slot comes round again before its answer
 * does. And an answer that fits a slot arrives sooner there, together with its flag. */
INLINE bool answers_in_place(const struct call *call, const struct tier *tier)
{
    bool fits_slot = call->at.length <= INLINE_BYTES * (size_t)group_of(tier).count;
    return call->at.answer_due && 2 * tier->depth + 1 < SLOTS && !fits_slot;
}

/* Posts a slice of at->piece, without copying the part in `kept`, which nobody else reads. */
static inline bool offer(struct call *call, uint64_t step, struct range slice, struct range kept,
                         struct readers readers)
{
    const char *data = call->at.piece;
    size_t below = min_size(max_size(kept.start, slice.start), slice.end);
    size_t above = max_size(min_size(kept.end, slice.end), below);
    if (below == slice.start && above == slice.end)
        return true;
    if (can_lend(call, data, slice.end - slice.start)) {
        if (!claim_lent(call, step, data + slice.start))
            return false;
    } else {
        char *payload = claim(call, step, slice.end - slice.start);
        if (!payload)
            return false;
        struct block segment = block_of_bytes(data, slice.end);
        stage(call, payload, &segment, slice.start, below - slice.start);
        stage(call, payload + (above - slice.start), &segment, above, slice.end - above);
    }
    publish(call, step, readers);
    warm_slot(call, step + 1, INLINE_BYTES);
    return true;
}

/* Those of `holders` whose slices overlap `range`, which is not empty. */
INLINE struct readers overlapping(const struct call *call, struct holders holders, struct range range, bool apart)
{
    int first = holder_of(slicing_of(call), holders, range.start);
    int last = holder_of(slicing_of(call), holders, range.end - 1);
    return (struct readers){tree_of(call), first, last - first + 1, 1, apart};
}

INLINE struct readers folders_of(const struct call *call, const struct tier *tier, struct range held)
{
    return overlapping(call, group_of(tier), held, !answers_in_place(call, tier));
}

static inline bool offer_up(struct call *call, const struct tier *tier)
{
    struct range held = own_slice(call, block_in(tier, tier->own));
    struct range next = own_slice(call, group_of(tier));
    call->at.cursor = next.start;
    return held.start == held.end || offer(call, step_up(call, tier), held, next, folders_of(call, tier, held));
}

static inline bool fold_slice(struct call *call, const struct tier *tier)
{
    struct progress *at = &call->at;
    uint64_t step = step_up(call, tier);
    if (is_still_awaiting(call, step))
        return false;
    for (size_t slice_end = own_slice(call, group_of(tier)).end; at->cursor < slice_end;) {
        size_t end = slice_end;
        struct spot spots[MAX_RADIX];
        for (int block = 0; block < tier->blocks; block++) {
            struct spot spot = spots[block] = locate(call, block_in(tier, block), at->cursor, &end);
            if (spot.rank != call->lane->rank)
                expect_part(call, spot.rank, step, spot.slice_bytes, spot.offset, end - at->cursor);
        }
        for (int block = 0; block < tier->blocks; block++) {
            struct spot spot = spots[block];
            call->lane->sources[block] = at->piece + at->cursor;
            if (spot.rank == call->lane->rank)
                continue;
            const char *payload = receive(call, spot.rank, step, 0);
            if (!payload)
                return false;
            set_source(call, block, payload + spot.offset, spot.rank, step);
            /* The top tier's fold is the result, so it answers as it goes. */
            if (tier->depth == 0 && answers_in_place(call, tier) && !was_lent(call, spot.rank, step))
                at->echoes |= UINT64_C(1) << block;
        }
        if (!fold(call, at->result + at->cursor, tier->blocks, end - at->cursor))
            return false;
        at->cursor = end;
    }
    release(call, step);
    at->piece = at->result;
    return true;
}
