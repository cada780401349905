/* A gather or allgather of short blocks in a large team. Lined up by position, they are a segment that the team holds,
 * so the way down the tiers (descend.h) is all that it takes. In an allgatherv, each gets the room of the longest. */
#include "core/algorithms/lineup.h"
#include "core/algorithms/descend.h"

/* 0 if the blocks are too long, or so uneven that their padding would cost more than a post from each. */
static size_t room_for_each(const struct call *call)
{
    enum { LONGEST = KIB, PER_POST = 256 };
    size_t size = (size_t)call->lane->size;
    size_t longest = 0;
    size_t affordable = 0;
    for (int rank = 0; rank < call->lane->size; rank++) {
        size_t bytes = (size_t)number_at(call->recv.counts, rank) * call->recv.type->size;
        longest = max_size(longest, bytes);
        affordable += bytes ? 2 * bytes + PER_POST : 0;
    }
    return longest <= LONGEST && longest * size <= min_size(affordable, call->lane->chunk) ? longest : 0;
}

/* Builds the line in the user's buffer where it can lie there as it is. */
static void begin_line(struct call *call, const struct tree *tree)
{
    struct progress *at = &call->at;
    bool receives = call->collective != CORALE_GATHER || call->lane->rank == call->root;
    struct block whole = receives ? lineup_as_one(call) : block_of_bytes(NULL, 0);
    at->length = at->grain * (size_t)tree->size;
    at->piece = at->result = whole.bytes && !whole.type ? whole.base : call->lane->scratch;
    if (at->result == call->lane->scratch || !call->in_place)
        block_read(&call->in, 0, call->in.bytes, at->result + (size_t)tree->position * at->grain);
    at->step = -(uint64_t)tree->height; /* there is no way up, and step 0 has the warm slot */
    call->lends = false;
    rewind_ring(call);
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    bool rooted = call->collective == CORALE_GATHER;
#define TIER (&tree->tier[at->index])
    BEGIN(call);
    at->grain = call->collective == CORALE_ALLGATHERV ? room_for_each(call) : call->bytes;
    if (!at->grain)
        return (call->algorithm = &algorithm_collect)->step(call);
    begin_line(call, tree);
    for (at->index = tree->tiers; at->index-- > 0;) {
        AWAIT(call, rooted ? offer_to_root(call, TIER) : offer_down(call, TIER, false));
        if (rooted && block_of_root(call, TIER) != TIER->own)
            return true;
        if (at->index > 0)
            warm_slot(call, step_down(call, TIER - 1), at->length / (size_t)group_of(TIER - 1).count);
        AWAIT(call, fetch_down(call, TIER, NULL));
    }
    settle(call, 0); /* everyone's block has come */
    if (at->result == call->lane->scratch)
        lineup_deliver(call, tree, at->result, at->grain);
    END(call);
}

const struct algorithm algorithm_lineup = {"lineup", ONLY(CORALE_GATHER) | ALLGATHERS, step, lineup_fits};
