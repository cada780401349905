/* A gather or allgather of short blocks in a large team. A piece of each, lined up by position, is a segment that the
 * team holds, so the way down the tiers (descend.h) is all that it takes. In an allgatherv, each block gets the room of
 * the longest. */
#include "core/algorithms/lineup.h"
#include "core/algorithms/descend.h"

INLINE bool takes_few_segments(size_t block, size_t chunk, size_t ranks)
{
    enum { MOST_SEGMENTS = 8 };
    return block <= MOST_SEGMENTS * (chunk / ranks);
}

INLINE bool receives(const struct call *call)
{
    return !descends_to_root(call) || call->lane->rank == call->root;
}

/* 0 if the blocks are too long, or so uneven that their padding would cost more than a post from each. */
static size_t room_for_each(const struct call *call)
{
    enum { PER_POST = 256 };
    size_t size = (size_t)call->lane->size;
    size_t longest = 0;
    size_t affordable = 0;
    for (int rank = 0; rank < call->lane->size; rank++) {
        size_t bytes = (size_t)number_at(call->recv.counts, rank) * call->recv.type->size;
        longest = max_size(longest, bytes);
        affordable += bytes ? 2 * bytes + PER_POST : 0;
    }
    bool is_short = longest <= LINED_UP_BLOCK && takes_few_segments(longest, call->lane->chunk, size);
    return is_short && longest * size <= affordable ? longest : 0;
}

/* The line is built in the user's buffer if it can lie there as it is. */
static void begin_line(struct call *call, const struct tree *tree)
{
    struct progress *at = &call->at;
    at->grain = min_size(at->segment - at->offset, call->lane->chunk / (size_t)tree->size);
    at->length = at->grain * (size_t)tree->size;
    struct block whole = receives(call) ? lineup_as_one(call, at->grain) : block_of_bytes(NULL, 0);
    at->piece = at->result = whole.bytes && !whole.type ? whole.base : call->lane->scratch;
    size_t own = lineup_part(&call->in, at->offset, at->grain);
    if (own && (at->result == call->lane->scratch || !call->in_place))
        block_read(&call->in, at->offset, own, at->result + (size_t)tree->position * at->grain);
    rewind_ring(call);
}

/* at->segment is the room for each block. */
static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    uint64_t height = (uint64_t)tree->height;
#define TIER (&tree->tier[at->index])
    BEGIN(call);
    at->segment = call->collective == CORALE_ALLGATHERV ? room_for_each(call) : call->bytes;
    if (!at->segment)
        return (call->algorithm = &algorithm_collect)->step(call);
    call->lends = false;
    for (start_at_top(call); at->offset < at->segment; at->offset += at->grain, at->step += height) {
        begin_line(call, tree);
        for (at->index = tree->tiers; at->index-- > 0;) {
            AWAIT(call, offer_down(call, TIER, false));
            if (!descends_into_own(call, TIER))
                break;
            AWAIT(call, fetch_down(call, TIER, NULL));
        }
        if (!receives(call))
            continue;
        settle(call, at->step + height); /* everyone's piece has come */
        if (at->result == call->lane->scratch)
            lineup_deliver(call, tree, at->result, at->offset, at->grain);
    }
    END(call);
}

static bool fits(const struct shape *shape)
{
    return takes_few_segments(shape->bytes, shape->chunk, shape->ranks);
}

const struct algorithm algorithm_lineup = {"lineup", ONLY(CORALE_GATHER) | ALLGATHERS, step, fits};
