/* Alltoall and allgather, even or not: a stream for each pair of ranks.
 *
 * The ranks meet in pairs, in as many rounds as there are ranks, and hand over one piece each way; then the
 * rounds begin again for the next piece. Giving runs ahead of taking as far as the ring allows, and taking
 * never overtakes it, which is what makes an in-place alltoall safe. Pairs with large, equal blocks swap. */
#include "core/algorithms/swap.h"

INLINE void next_turn(const struct lane *lane, struct turn *turn)
{
    if (++turn->round == lane->size)
        *turn = (struct turn){turn->piece + 1, 0};
}

INLINE struct swap meeting_at(const struct call *call, struct turn turn)
{
    const struct lane *lane = call->lane;
    /* Partners' ranks add up to the round's number plus one, so few meet themselves in the first. */
    int partner = turn.round + 1 - lane->rank;
    partner += partner < 0 ? lane->size : partner == lane->size ? -lane->size : 0;
    struct swap meeting = {partner, step_of(lane, turn)};
    meeting.from = send_has_blocks(call->collective) ? side_block(call, &call->send, partner) : call->in;
    meeting.to = side_block(call, &call->recv, partner);
    meeting.piece = piece_of(call, &meeting.from, turn.piece);
    return meeting;
}

INLINE bool is_swap(const struct call *call, const struct swap *meeting)
{
    return meeting->piece.bytes && swap_pays(call, &meeting->from, &meeting->to);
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
        if (is_swap(call, &meeting)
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
    bool alone = meeting.partner == call->lane->rank;
    if (!alone && is_swap(call, &meeting)) {
        if (!swap_finish(call, &meeting))
            return false;
        at->swapping = false;
    } else if (!alone && meeting.to.bytes) {
        if (!stream_in(call, meeting.partner, meeting.step, &meeting.to, at->taking.piece))
            return false;
        release(call, meeting.step);
    }
    next_turn(call->lane, &at->taking);
    return true;
}

/* Copies up to `most` more bytes of this rank's own block, in time that would go to waiting. */
static bool keep_own(struct call *call, size_t most)
{
    int rank = call->lane->rank;
    struct block from = send_has_blocks(call->collective) ? side_block(call, &call->send, rank) : call->in;
    struct block to = side_block(call, &call->recv, rank);
    size_t bytes = min_size(most, to.bytes - call->at.offset);
    copy_own(call, &to, &from, call->at.offset, bytes);
    call->at.offset += bytes;
    return bytes > 0;
}

INLINE bool exchange(struct call *call)
{
    const struct progress *at = &call->at;
    for (;;) {
        while (!at->swapping && has_more_to_give(at) && give_turn(call)) {
        }
        if (at->taking.piece == at->giving.piece && at->taking.round == at->giving.round)
            return !has_more_to_give(at);
        if (!take_turn(call) && !keep_own(call, (size_t)16 * KIB))
            return false;
    }
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    BEGIN(call);
    at->giving = at->taking = (struct turn){0, 0};
    at->more = true;
    at->swapping = at->answer_due = false;
    call->lends |= is_one_of(call->collective, ALLGATHERS); /* in place too: a rank's own block is not written */
    AWAIT(call, exchange(call));
    keep_own(call, SIZE_MAX);
    END(call);
}

const struct algorithm algorithm_deal = {"pairwise", ALLGATHERS | ALLTOALLS, step, NULL};
