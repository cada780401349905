/* The verbs of a reader. See verbs.h. */
#pragma once

#include "core/lane.h"
#include "core/watch.h"

INLINE const struct post *post_of(const struct lane *lane, int rank, uint64_t step)
{
    return post_at(lane->links[rank].box, lane->base + step);
}

INLINE void expect(const struct call *call, int rank, uint64_t step, size_t bytes)
{
    post_expect(post_of(call->lane, rank, step), bytes);
}

/* For a reader of only `bytes` at `offset` of a payload of `whole`. */
INLINE void expect_part(const struct call *call, int rank, uint64_t step, size_t whole, size_t offset, size_t bytes)
{
    expect(call, rank, step, 0);
    size_t lead = (POST_HEADER + offset) % LINE;
    if (whole <= INLINE_BYTES)
        pull(displace(post_of(call->lane, rank, step)->payload + offset, -(ptrdiff_t)lead), lead + bytes);
}

INLINE bool has_arrived(const struct call *call, int rank, uint64_t step)
{
    return post_arrived(post_of(call->lane, rank, step), call->lane->base + step);
}

/* Whether the call has already had to wait in this step. A rank that then kept asking for payloads would keep taking
 * their lines from the writers. */
INLINE bool is_awaiting(const struct call *call, uint64_t step)
{
    return is_stepped(call) && call->lane->awaited_sequence == call->lane->base + step;
}

INLINE bool is_awaiting_rank(const struct call *call, int rank, uint64_t step)
{
    return is_awaiting(call, step) && call->lane->awaited == rank;
}

/* It spares a step whose polls are costly all but the one that matters. */
INLINE bool is_still_awaiting(const struct call *call, uint64_t step)
{
    int rank = call->lane->awaited;
    return rank != NOBODY && is_awaiting(call, step) && !has_arrived(call, rank, step);
}

/* Whether to ask for several posts, starting with `rank`'s: at first, and again after a wait, which their writers may
 * have used to take them back. */
INLINE bool is_worth_expecting(const struct call *call, int rank, uint64_t step)
{
    return !is_awaiting_rank(call, rank, step) || has_arrived(call, rank, step);
}

/* Where each segment takes one step: the writer is often a segment ahead. */
INLINE void expect_next_segment(const struct call *call, int rank)
{
    if (call->at.offset + call->at.length < call->bytes)
        expect(call, rank, call->at.step + 1, 0);
}

/* Of a post that this rank has received or published. */
INLINE char *payload_of(const struct lane *lane, int rank, uint64_t step)
{
    const struct post *post = post_of(lane, rank, step);
    return post_is_inline(post) ? (char *)post->payload : lane_address_of(lane, post->place);
}

/* The payload of `rank`'s post, which stays valid until this rank releases the step. */
INLINE const char *receive_part(struct call *call, int rank, uint64_t step, size_t bytes, uint64_t total)
{
    struct lane *lane = call->lane;
    struct link *link = &lane->links[rank];
    const struct post *post = post_of(lane, rank, step);
    uint64_t sequence = lane->base + step;
    if (!is_awaiting(call, step) || post_arrived(post, sequence))
        post_expect(post, bytes);
    if (UNLIKELY(!post_arrived(post, sequence))) {
        if (is_stepped(call))
            lane_awaits(lane, rank, true, sequence);
        if (!may_wait(call) || !lane_await_post(lane, rank, sequence, bytes))
            return NULL;
    }
    if (UNLIKELY(post->signature != signature_of(call) || post->bytes != total)) {
        watch_mismatch(lane, total, rank, post->signature, post->bytes);
        return NULL;
    }
    /* Whoever posts in this call has finished with all earlier ones, unless it posts early. */
    if (!may_wait(call) && UNLIKELY(post->place & PLACE_AHEAD))
        call->at.overlapped = true;
    else if (sequence_before(link->released, lane->base))
        link->released = lane->base;
    /* From a writer that is not ahead, this would take the slot that it has just warmed. */
    if ((is_one_of(call->collective, ONE_WAY) || !may_wait(call)) && UNLIKELY(post->place & PLACE_AHEAD))
        expect(call, rank, step + SEQUENCE_CALL, bytes);
    if (is_tiny(call) || post_is_inline(post))
        return post->payload;
    if (post->place & PLACE_PARCEL && link->parcel != sequence) {
        link->parcel = sequence;
        parcels_accept(&lane->parcels, (struct parcel){post->place & ~(uint64_t)PLACE_AHEAD, bytes});
    }
    return lane_address_of(lane, post->place);
}

INLINE const char *receive(struct call *call, int rank, uint64_t step, size_t bytes)
{
    return receive_part(call, rank, step, bytes, total_of(call));
}

/* Of a post that has been received. */
INLINE bool was_lent(const struct call *call, int rank, uint64_t step)
{
    return post_of(call->lane, rank, step)->place & PLACE_LENT;
}

INLINE bool is_spendable(const struct call *call, int rank, uint64_t step)
{
    return !is_tiny(call) && post_of(call->lane, rank, step)->place & PLACE_SPENDABLE;
}

/* Copies bytes that another rank has written into a range of a block. */
INLINE void bring(const char *from, const struct block *to, size_t offset, size_t bytes, bool spends)
{
    if (bytes <= INLINE_BYTES && !spends) {
        block_write(to, offset, bytes, from);
    } else if (to->type) {
        pull_start(from, bytes);
        block_write(to, offset, bytes, from);
        spend((char *)from, spends ? bytes : 0);
    } else {
        copy_from_afar(to->base + offset, from, bytes, spends);
    }
}

/* The same from a received post, for the last time. */
INLINE void take(const struct call *call, int rank, uint64_t step, const char *from, const struct block *to,
                 size_t offset, size_t bytes)
{
    bring(from, to, offset, bytes, is_spendable(call, rank, step));
}

/* Makes a received post the operand number `index` of the next fold, which spends it if it may. */
INLINE bool set_source(struct call *call, int index, const char *from, int rank, uint64_t step)
{
    call->lane->sources[index] = from;
    if (!is_tiny(call) && from && index < 64 && !post_is_inline(post_of(call->lane, rank, step))) {
        call->at.far |= UINT64_C(1) << index;
        call->at.echoes |= (uint64_t)is_spendable(call, rank, step) << index;
    }
    return from != NULL;
}

INLINE int rank_among(const int *ranks, int index)
{
    return ranks ? ranks[index] : index;
}

/* Fills lane->sources[i] with the post of ranks[i], or of rank i if `ranks` is NULL. Skips this rank. It keeps several
 * posts on their way, and asks for them again after a wait. */
INLINE bool receive_from_all(struct call *call, const int *ranks, int count, uint64_t step, size_t bytes)
{
    struct lane *lane = call->lane;
    for (int i = call->at.received, asked = i; i < count; call->at.received = ++i) {
        int rank = rank_among(ranks, i);
        if (rank == lane->rank)
            continue;
        if (count > 2 && is_worth_expecting(call, rank, step)) {
            for (; asked < count && asked <= i + SLOTS; asked++)
                expect(call, rank_among(ranks, asked), step, bytes);
            asked = has_arrived(call, rank, step) ? asked : i + 1;
        }
        if (!set_source(call, i, receive(call, rank, step, bytes), rank, step))
            return false;
    }
    return true;
}

INLINE void release_now(const struct call *call, uint64_t step)
{
    mailbox_release(call->lane->box, call->lane->base + step + 1);
    parcels_release(&call->lane->parcels);
    lane_moved(call->lane); /* not on receiving, which a step may repeat for as long as it is stuck */
}

/* A brief call leaves it to its end, which is safe only if it then waits for no post that may need this one's room. */
INLINE void release(struct call *call, uint64_t step)
{
    call->at.received = 0;
    if (is_stepped(call))
        release_now(call, step);
}

/* Once it has, what it wrote before is visible here. */
INLINE bool has_released(struct call *call, int rank, uint64_t step)
{
    return lane_has_released(call->lane, rank, call->lane->base + step);
}

/* For an algorithm that knows that every member has finished reading all steps before this one. It saves
 * asking them. */
INLINE void settle(struct call *call, uint64_t step)
{
    call->lane->settled = call->lane->base + step;
}
