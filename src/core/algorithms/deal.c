/* Scatter, alltoall and allgather, even or not: a stream for each pair of ranks.
 *
 * The ranks meet in pairs, in as many rounds as there are ranks, and hand over one piece each way; then the
 * rounds begin again for the next piece. Giving runs ahead of taking as far as the ring allows, and taking
 * never overtakes it, which is what makes an in-place alltoall safe. Pairs with large, equal blocks swap. */
#include "core/algorithms/swap.h"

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

INLINE struct swap meeting_at(const struct call *call, struct turn turn)
{
    const struct lane *lane = call->lane;
    int partner = turn.round - lane->rank + (turn.round < lane->rank ? lane->size : 0);
    struct swap meeting = {partner, step_of(lane, turn)};
    meeting.from = send_has_blocks(call->collective) ? side_block(call, &call->send, partner) : call->in;
    if (recv_has_blocks(call->collective))
        meeting.to = side_block(call, &call->recv, partner);
    else if (partner == lane->rank)
        meeting.to = call->out;
    meeting.piece = piece_of(call, &meeting.from, turn.piece);
    return meeting;
}

INLINE bool is_swap(const struct swap *meeting)
{
    return meeting->piece.bytes && swap_pays(&meeting->from, &meeting->to);
}

/* at->more: some block, in either direction, is longer than the pieces that giving has begun. */
INLINE bool has_more_to_give(const struct progress *at)
{
    return at->giving.round > 0 || at->more;
}

INLINE bool give_turn(struct call *call)
{
    struct progress *at = &call->at;
    const struct swap meeting = meeting_at(call, at->giving);
    if (meeting.partner != call->lane->rank) {
        if (is_swap(&meeting)
                ? !(at->swapping = swap_offer(call, &meeting))
                : !stream_out(call, meeting.step, &meeting.from, at->giving.piece, to_rank(meeting.partner)))
            return false;
    }
    at->more =
        (at->giving.round > 0 && at->more) || meeting.piece.more || piece_of(call, &meeting.to, at->giving.piece).more;
    next_turn(call->lane, &at->giving);
    return true;
}

INLINE bool take_turn(struct call *call)
{
    struct progress *at = &call->at;
    const struct swap meeting = meeting_at(call, at->taking);
    if (meeting.partner == call->lane->rank) {
        stream_locally(call, &meeting.to, &meeting.from, at->taking.piece);
    } else if (is_swap(&meeting)) {
        if (!swap_finish(call, &meeting))
            return false;
        at->swapping = false;
    } else if (meeting.to.bytes) {
        if (!stream_in(call, meeting.partner, meeting.step, &meeting.to, at->taking.piece))
            return false;
        release(call, meeting.step);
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
        while (!at->swapping && has_more_to_give(at) && give_turn(call)) {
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
    bool gives = !is_one_of(call->collective, SCATTERS) || call->lane->rank == call->root;
    BEGIN(call);
    at->giving = at->taking = (struct turn){0, 0};
    at->more = true;
    at->swapping = at->answer_due = false;
    call->lends |= !is_one_of(call->collective, ALLTOALLS); /* only there is a block both read and written */
    AWAIT(call, gives ? exchange(call) : take_from_root(call));
    END(call);
}

const struct algorithm algorithm_deal = {"pairwise", SCATTERS | ALLGATHERS | ALLTOALLS, step, NULL};
