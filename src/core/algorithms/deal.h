/* Alltoall and allgather, even or not: a stream for each pair of ranks.
 *
 * The ranks meet in pairs, in as many rounds as there are ranks, and hand over one piece each way; then the
 * rounds begin again for the next piece. Giving runs ahead of taking as far as the ring allows, and taking
 * never overtakes it, which is what makes an in-place alltoall safe. Pairs with large, equal blocks swap. */
#pragma once

#include "core/algorithms/keep.h"
#include "core/algorithms/swap.h"

/* Partners' ranks add up to the key plus one, so few meet themselves in the first round. */
INLINE int partner_in(const struct lane *lane, struct turn turn)
{
    int partner = turn.key + 1 - lane->rank;
    return partner + (partner < 0 ? lane->size : partner == lane->size ? -lane->size : 0);
}

/* Keys count with their bits reversed. In rising order, each rank of a halo exchange would wait for the one before it.
 * In this one, the pairs along any axis of a grid are early and late in turn. After the last key comes 0. */
INLINE int next_key(const struct lane *lane, int key)
{
    do {
        int bit = 1 << (31 - __builtin_clz((unsigned)lane->size - 1));
        for (; key & bit; bit /= 2)
            key ^= bit;
        key |= bit;
    } while (key >= lane->size);
    return key;
}

/* Skips the round in which this rank would meet itself. True if the turn is a piece's first. */
INLINE bool next_turn(const struct lane *lane, struct turn *turn)
{
    size_t piece = turn->piece;
    do {
        if (++turn->round == lane->size)
            *turn = (struct turn){turn->piece + 1};
        else
            turn->key = next_key(lane, turn->key);
    } while (partner_in(lane, *turn) == lane->rank);
    return turn->piece != piece;
}

INLINE struct swap meeting_at(const struct call *call, corale_collective collective, struct turn turn)
{
    struct swap meeting = {partner_in(call->lane, turn), step_of(call, turn)};
    meeting.from =
        send_has_blocks(collective) ? side_block_as(call, collective, &call->send, meeting.partner) : call->in;
    meeting.to = side_block_as(call, collective, &call->recv, meeting.partner);
    meeting.piece = piece_of(call, &meeting.from, turn.piece);
    return meeting;
}

INLINE bool is_swap(const struct call *call, const struct swap *meeting)
{
    return is_stepped(call) && meeting->piece.bytes && swap_pays(call, &meeting->from, &meeting->to);
}

/* at->more: some block, in either direction, is longer than the pieces that giving has begun. */
INLINE bool give_turn(struct call *call, corale_collective collective)
{
    struct progress *at = &call->at;
    const struct swap meeting = meeting_at(call, collective, at->giving);
    if (is_swap(call, &meeting)
            ? !(at->swapping = swap_offer(call, &meeting))
            : !stream_out(call, meeting.step, &meeting.from, at->giving.piece, to_rank(meeting.partner)))
        return false;
    at->more |= meeting.piece.more || piece_of(call, &meeting.to, at->giving.piece).more;
    if (next_turn(call->lane, &at->giving)) {
        at->all_given = !at->more;
        at->more = false;
    }
    return true;
}

/* The next partner's post is often there already, as giving runs ahead. */
INLINE void deal_look_ahead(const struct call *call, corale_collective collective)
{
    struct turn turn = call->at.taking;
    if (call->lane->size == 2 || next_turn(call->lane, &turn))
        return;
    const struct swap meeting = meeting_at(call, collective, turn);
    if (piece_of(call, &meeting.to, turn.piece).bytes)
        expect(call, meeting.partner, meeting.step, meeting.to.bytes);
}

INLINE bool take_turn(struct call *call, corale_collective collective)
{
    struct progress *at = &call->at;
    const struct swap meeting = meeting_at(call, collective, at->taking);
    if (is_swap(call, &meeting)) {
        if (!swap_finish(call, &meeting))
            return false;
        at->swapping = false;
    } else if (meeting.to.bytes) {
        if (!is_awaiting(call, meeting.step))
            deal_look_ahead(call, collective);
        if (!stream_in(call, meeting.partner, meeting.step, steps_per_piece(call->lane), &meeting.to, at->taking.piece))
            return false;
        /* A partner that swaps with others may need the same ring buffer again for its next first piece. */
        if (is_stepped(call) || meeting.to.bytes > INLINE_BYTES)
            release_now(call, meeting.step);
    }
    next_turn(call->lane, &at->taking);
    return true;
}

INLINE bool exchange(struct call *call, corale_collective collective)
{
    const struct progress *at = &call->at;
    for (;;) {
        while (!at->swapping && !at->all_given && give_turn(call, collective)) {
        }
        if (at->taking.piece == at->giving.piece && at->taking.round == at->giving.round)
            return at->all_given;
        if (!is_stepped(call) && at->length) { /* the first taking will wait */
            const struct swap meeting = meeting_at(call, collective, at->taking);
            expect(call, meeting.partner, meeting.step, meeting.to.bytes);
            warm_next_slot(call);
            keep_rest(call);
        }
        if (!take_turn(call, collective) && !keep_some(call))
            return false;
    }
}

INLINE bool deal_step(struct call *call, corale_collective collective)
{
    struct progress *at = &call->at;
    BEGIN(call);
    at->giving = (struct turn){0};
    if (partner_in(call->lane, at->giving) == call->lane->rank)
        next_turn(call->lane, &at->giving);
    at->taking = at->giving;
    keep_begin(call);
    at->more = at->all_given = at->swapping = at->answer_due = false;
    call->lends |= is_one_of(collective, ALLGATHERS); /* in place too: a rank's own block is not written */
    AWAIT(call, exchange(call, collective));
    keep_rest(call);
    END(call);
}
