/* An allgather of short blocks in a large team. Lined up by position, they are a segment that the team holds, so the
 * way down the tiers (descend.h) is all that it takes. */
#include "core/algorithms/descend.h"
#include "core/algorithms/lineup.h"

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct tree *tree = tree_of(call);
    BEGIN(call);
    at->grain = call->bytes;
    at->length = call->bytes * (size_t)tree->size;
    at->piece = at->result = call->lane->scratch;
    block_read(&call->in, 0, call->bytes, at->result + (size_t)tree->position * call->bytes);
    rewind_ring(call);
    for (at->index = tree->tiers; at->index-- > 0;) {
        AWAIT(call, offer_down(call, &tree->tier[at->index], false));
        AWAIT(call, fetch_down(call, &tree->tier[at->index], NULL));
    }
    settle(call, 0); /* everyone's block has come */
    lineup_deliver(call, tree, at->result);
    END(call);
}

const struct algorithm algorithm_spread_blocks = {"spread", ONLY(CORALE_ALLGATHER), step, lineup_fits};
