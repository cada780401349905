/* Large reductions: a reduce-scatter up the tiers of the tree, then an allgather down them.
 *
 * A set of ranks holds a segment by cutting it evenly among its members, in position order. At first each
 * rank holds its own operand alone. On each tier, the members of a group fold what its blocks hold into
 * one segment that the group holds. Every rank thus moves O(bytes), and a hardware group exports one
 * segment, however many ranks it has. A reduce's root fetches the top tier's slices directly.
 *
 * Lending is safe even in place: a rank overwrites a range only with a result that depends on every read
 * of it. */
#include "core/verbs.h"

struct range {
    size_t start, end;
};

/* Ranks at the positions [first, first + count). */
struct holders {
    int first, count;
};

static const struct tree *tree_of(const struct call *call)
{
    return tree_for_op(call, call->lane->team->fan_out);
}

static struct holders block_in(const struct tier *tier, int block)
{
    return (struct holders){tier->bounds[block], tier->bounds[block + 1] - tier->bounds[block]};
}

static struct holders group_of(const struct tier *tier)
{
    return (struct holders){tier->bounds[0], tier->bounds[tier->blocks] - tier->bounds[0]};
}

/* Slices are made of these: whole elements, and whole lines where the elements allow. */
static size_t grain(const struct call *call)
{
    return max_size(reducer_elements(&call->reducer, LINE), 1) * call->reducer.element;
}

static struct range slice_of(const struct call *call, struct holders holders, int position)
{
    size_t length = call->at.length;
    if (holders.count == 1)
        return (struct range){0, length};
    size_t grains = divide_up(length, grain(call));
    size_t index = (size_t)(position - holders.first);
    return (struct range){min_size(length, grains * index / (size_t)holders.count * grain(call)),
                          min_size(length, grains * (index + 1) / (size_t)holders.count * grain(call))};
}

static int holder_of(const struct call *call, struct holders holders, size_t offset)
{
    if (holders.count == 1)
        return holders.first;
    size_t grains = divide_up(call->at.length, grain(call));
    return holders.first + (int)(((offset / grain(call) + 1) * (size_t)holders.count - 1) / grains);
}

/* Finds the segment's byte at->cursor among `holders`, and lowers `end` to the end of that holder's slice. */
static const char *locate(struct call *call, struct holders holders, uint64_t step, size_t *end)
{
    const struct tree *tree = tree_of(call);
    size_t cursor = call->at.cursor;
    int position = holder_of(call, holders, cursor);
    struct range slice = slice_of(call, holders, position);
    *end = min_size(*end, slice.end);
    if (position == tree->position)
        return call->at.piece + cursor;
    const char *payload = receive(call, tree->rank_at[position], step, slice.end - slice.start);
    return payload ? payload + (cursor - slice.start) : NULL;
}

/* Posts a slice of at->piece, without copying the part in `kept`, which nobody else reads. */
static bool offer(struct call *call, uint64_t step, struct range slice, struct range kept, struct readers readers)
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
        copy_to_shared(payload, data + slice.start, below - slice.start);
        copy_to_shared(payload + (above - slice.start), data + above, slice.end - above);
    }
    publish(call, step, readers);
    return true;
}

static bool offer_up(struct call *call, const struct tier *tier, uint64_t step)
{
    const struct tree *tree = tree_of(call);
    struct holders group = group_of(tier);
    struct range held = slice_of(call, block_in(tier, tier->own), tree->position);
    struct range next = slice_of(call, group, tree->position);
    call->at.cursor = next.start;
    if (held.start == held.end)
        return true;
    int first = holder_of(call, group, held.start);
    return offer(call, step, held, next,
                 (struct readers){tree, first, holder_of(call, group, held.end - 1) - first + 1, 1});
}

static bool fold_slice(struct call *call, const struct tier *tier, uint64_t step)
{
    struct progress *at = &call->at;
    size_t slice_end = slice_of(call, group_of(tier), tree_of(call)->position).end;
    while (at->cursor < slice_end) {
        size_t end = slice_end;
        for (int block = 0; block < tier->blocks; block++)
            if (!(call->lane->sources[block] = locate(call, block_in(tier, block), step, &end)))
                return false;
        if (!fold(call, at->result + at->cursor, tier->blocks, end - at->cursor))
            return false;
        at->cursor = end;
    }
    release(call, step);
    at->piece = at->result;
    return true;
}

/* Posts this rank's slice of the group's result, and aims at->cursor at the slice that `takers` give it. */
static bool offer_down(struct call *call, struct holders group, struct holders takers, uint64_t step,
                       struct readers readers)
{
    int position = tree_of(call)->position;
    call->at.cursor = slice_of(call, takers, position).start;
    return offer(call, step, slice_of(call, group, position), (struct range){0, 0}, readers);
}

static bool fetch_slice(struct call *call, struct holders group, struct holders takers, uint64_t step)
{
    struct progress *at = &call->at;
    size_t slice_end = slice_of(call, takers, tree_of(call)->position).end;
    while (at->cursor < slice_end) {
        size_t end = slice_end;
        const char *from = locate(call, group, step, &end);
        if (!from)
            return false;
        if (from != at->result + at->cursor)
            copy_bytes(at->result + at->cursor, from, end - at->cursor);
        at->cursor = end;
    }
    release(call, step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    const struct tier *tiers = tree->tier;
    const struct holders team = {0, tree->size};
    const struct holders self = {tree->position, 1};
    uint64_t height = (uint64_t)tree->height;
    bool rooted = call->collective == CORALE_REDUCE;
#define TIER (&tiers[at->index])
#define UP (at->step + height - 1 - (uint64_t)TIER->depth)
#define DOWN (at->step + height + (uint64_t)TIER->depth)
    BEGIN(call);
    call->lends = true;
    first_segment(call, call->lane->chunk);
    do {
        at->piece = operand(call, at->offset, at->length);
        at->result = result_space(call);
        for (at->index = 0; at->index < tree->tiers; at->index++) {
            AWAIT(call, offer_up(call, TIER, UP));
            AWAIT(call, fold_slice(call, TIER, UP));
        }
        /* A slice of the result has everyone's operand in it, so all have left the previous segment. */
        if (slice_of(call, team, tree->position).start < slice_of(call, team, tree->position).end)
            settle(call, at->step);

        if (!rooted) {
            while (at->index-- > 0) {
                AWAIT(call, offer_down(call, group_of(TIER), block_in(TIER, TIER->own), DOWN,
                                       (struct readers){tree, group_of(TIER).first, group_of(TIER).count, 1}));
                AWAIT(call, fetch_slice(call, group_of(TIER), block_in(TIER, TIER->own), DOWN));
            }
            settle(call, at->step + height);
        } else if (call->lane->rank != call->root) {
            AWAIT(call, offer_down(call, team, self, at->step + height, to_rank(call->root)));
        } else {
            at->cursor = 0;
            AWAIT(call, fetch_slice(call, team, self, at->step + height));
        }
        deliver(call, at->result);
    } while (next_segment(call, rooted ? height + 1 : 2 * height));
    END(call);
}

const struct algorithm algorithm_slices = {"slices", ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE) | REDUCE_SCATTERS,
                                           step, NULL};
