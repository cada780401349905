/* Gather and allgather, even or not: every rank streams its block, and the receivers read all streams.
 * Step n carries piece n of each. */
#include "core/algorithms/stream.h"

INLINE bool give_piece(struct call *call)
{
    uint64_t step = call->at.step;
    if (is_one_of(call->collective, GATHERS))
        return stream_out(call, step, &call->in, step, to_rank(call->root));
    struct block own = side_block(call, &call->recv, call->lane->rank);
    return stream_out_and_keep(call, step, &own, &call->in, step, to_everyone(call));
}

/* The root copies its own block in runs as long as the senders can get ahead meanwhile. */
INLINE void keep_own(const struct call *call, const struct block *own)
{
    struct piece piece = piece_of(call, own, call->at.step);
    if (call->at.step % SLOTS == 0)
        copy_own(call, own, &call->in, piece.offset, min_size(piece.bytes * SLOTS, own->bytes - piece.offset));
}

/* Starts with this rank and goes round, so that the receivers read from different ranks at a time. */
INLINE bool take_pieces(struct call *call)
{
    const struct lane *lane = call->lane;
    struct progress *at = &call->at;
    for (int i = at->received; i < lane->size; at->received = ++i) {
        int rank = lane->rank + i < lane->size ? lane->rank + i : lane->rank + i - lane->size;
        struct block block = side_block(call, &call->recv, rank);
        if (i + 1 < lane->size)
            expect(call, rank + 1 < lane->size ? rank + 1 : 0, at->step, block.bytes);
        if (i == 0 && is_one_of(call->collective, GATHERS))
            keep_own(call, &block);
        if (i > 0 && !stream_in(call, rank, at->step, &block, at->step))
            return false;
        at->more |= piece_of(call, &block, at->step).more;
    }
    release(call, at->step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    bool to_all = is_one_of(call->collective, ALLGATHERS);
    bool at_root = !to_all && call->lane->rank == call->root;
    BEGIN(call);
    call->lends = true; /* in place too: a rank's own block is not written */
    for (at->more = true; at->more; at->step++) {
        at->more = piece_of(call, &call->in, at->step).more;
        if (!at_root)
            AWAIT(call, give_piece(call));
        if (at_root || to_all)
            AWAIT(call, take_pieces(call));
    }
    END(call);
}

const struct algorithm algorithm_collect = {"direct", GATHERS | ALLGATHERS, step, NULL};
