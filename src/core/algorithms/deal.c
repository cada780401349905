/* Scatter and alltoall, even or not: a stream for each pair of ranks.
 *
 * The ranks meet in pairs, in as many rounds as there are ranks, and hand over one piece each way; then the
 * rounds begin again for the next piece. Giving runs ahead of taking as far as the ring allows, and taking
 * never overtakes it, which is what makes an in-place alltoall safe. */
#include "core/algorithms/stream.h"

INLINE int partner_in(const struct lane *lane, int round)
{
    return round >= lane->rank ? round - lane->rank : round - lane->rank + lane->size;
}

/* The odd stride spreads the pieces of a lone long block over all slots. */
INLINE uint64_t step_of(const struct lane *lane, struct turn turn)
{
    return turn.piece * (uint64_t)(lane->size | 1) + (uint64_t)turn.round;
}

INLINE void next_turn(const struct lane *lane, struct turn *turn)
{
    if (++turn->round == lane->size)
        *turn = (struct turn){turn->piece + 1, 0};
}

INLINE struct block incoming(const struct call *call, int rank)
{
    if (is_one_of(call->collective, ALLTOALLS))
        return side_block(call, &call->recv, rank);
    return rank == call->root ? call->out : block_of_bytes(NULL, 0);
}

/* at->more: some block, in either direction, is longer than the pieces that giving has begun. */
INLINE bool has_more_to_give(const struct progress *at)
{
    return at->giving.round > 0 || at->more;
}

INLINE bool give_turn(struct call *call)
{
    struct progress *at = &call->at;
    int rank = partner_in(call->lane, at->giving.round);
    struct block from = side_block(call, &call->send, rank);
    if (rank != call->lane->rank &&
        !stream_out(call, step_of(call->lane, at->giving), &from, at->giving.piece, to_rank(rank)))
        return false;
    at->more = (at->giving.round > 0 && at->more) || piece_of(call, &from, at->giving.piece).more;
    if (is_one_of(call->collective, UNEVEN)) {
        struct block to = incoming(call, rank);
        at->more |= piece_of(call, &to, at->giving.piece).more;
    }
    next_turn(call->lane, &at->giving);
    return true;
}

INLINE bool take_turn(struct call *call)
{
    struct progress *at = &call->at;
    int rank = partner_in(call->lane, at->taking.round);
    uint64_t step = step_of(call->lane, at->taking);
    struct block to = incoming(call, rank);
    if (rank == call->lane->rank) {
        struct block from = side_block(call, &call->send, rank);
        stream_locally(call, &to, &from, at->taking.piece);
    } else if (to.bytes) {
        if (!stream_in(call, rank, step, &to, at->taking.piece))
            return false;
        release(call, step);
    }
    next_turn(call->lane, &at->taking);
    return true;
}

/* A scatter's receiver has one partner, and so one round. */
INLINE bool take_from_root(struct call *call)
{
    struct progress *at = &call->at;
    int round = call->lane->rank + call->root;
    at->taking.round = round < call->lane->size ? round : round - call->lane->size;
    for (; at->more; at->taking.piece++) {
        uint64_t step = step_of(call->lane, at->taking);
        if (!stream_in(call, call->root, step, &call->out, at->taking.piece))
            return false;
        release(call, step);
        at->more = piece_of(call, &call->out, at->taking.piece).more;
    }
    return true;
}

INLINE bool exchange(struct call *call)
{
    const struct progress *at = &call->at;
    for (;;) {
        while (has_more_to_give(at) && give_turn(call)) {
        }
        if (at->taking.piece == at->giving.piece && at->taking.round == at->giving.round)
            return !has_more_to_give(at);
        if (!take_turn(call))
            return false;
    }
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    bool gives = is_one_of(call->collective, ALLTOALLS) || call->lane->rank == call->root;
    BEGIN(call);
    at->giving = at->taking = (struct turn){0, 0};
    at->more = true;
    call->lends |= is_one_of(call->collective, SCATTERS);
    AWAIT(call, gives ? exchange(call) : take_from_root(call));
    END(call);
}

const struct algorithm algorithm_deal = {"direct", SCATTERS | ALLTOALLS, step, NULL};
