/* Two ranks hand each other pieces of one size, with half the usual traffic between their caches.
 *
 * Each posts only one half of its piece. The partner reads that, writes its own matching half over it,
 * and releases the step; the poster then reads the answer from its own ring. A rank that lends
 * posts its whole piece instead, and its partner then adds the missing half to its own post. */
#pragma once

#include "core/algorithms/stream.h"

struct swap {
    int partner;
    uint64_t step;
    struct block from, to;
    struct piece piece;
};

/* For small blocks the second crossing costs more than it saves, above all when it means waiting for a partner that has
 * no CPU. */
INLINE bool swap_pays(const struct call *call, const struct block *from, const struct block *to)
{
    return from->bytes == to->bytes && from->bytes >= (call->lane->team->crowded ? 192 * KIB : 48 * KIB);
}

/* The half that `poster` posts, counted from the start of the piece. The lower rank has the first. */
INLINE struct piece half_of(const struct swap *swap, int poster, int reader)
{
    size_t middle = swap->piece.bytes / 2 & ~(size_t)(LINE - 1);
    return poster < reader ? (struct piece){0, middle} : (struct piece){middle, swap->piece.bytes - middle};
}

INLINE bool swap_offer(struct call *call, const struct swap *swap)
{
    const struct piece *piece = &swap->piece;
    if (!swap->from.type && can_lend(call, swap->from.base, piece->bytes))
        return send_part(call, swap->step, &swap->from, piece->offset, piece->bytes, swap->from.bytes,
                         to_rank(swap->partner));
    rewind_ring(call);
    char *payload = claim(call, swap->step, piece->bytes);
    if (!payload)
        return false;
    struct piece half = half_of(swap, call->lane->rank, swap->partner);
    block_read(&swap->from, piece->offset + half.offset, half.bytes, payload + half.offset);
    publish_part(call, swap->step, swap->from.bytes, to_rank(swap->partner));
    return true;
}

/* In place, `from` and `to` are one: each byte is read before it is written. */
INLINE void swap_through(const struct call *call, const struct swap *swap, char *payload, struct piece half)
{
    size_t offset = swap->piece.offset + half.offset;
    if (!swap->from.type && !swap->to.type) {
        copy_loops->replacing(swap->to.base + offset, payload + half.offset, swap->from.base + offset, half.bytes);
        return;
    }
    char *theirs = payload + half.offset;
    bool shared = call->in_place || swap->from.base == swap->to.base;
    if (shared)
        block_read(&swap->from, offset, half.bytes, call->lane->scratch);
    block_write(&swap->to, offset, half.bytes, theirs);
    if (shared)
        copy_bytes(theirs, call->lane->scratch, half.bytes);
    else
        block_read(&swap->from, offset, half.bytes, theirs);
}

/* Sets call->at.answer_due if the rest of the piece will come back in this rank's own post. */
INLINE bool swap_answer(struct call *call, const struct swap *swap)
{
    struct lane *lane = call->lane;
    const struct piece *piece = &swap->piece;
    if (!receive_part(call, swap->partner, swap->step, piece->bytes, swap->to.bytes))
        return false;
    char *theirs = payload_of(lane, swap->partner, swap->step);
    struct piece half = half_of(swap, swap->partner, lane->rank);
    bool we_lent = was_lent(call, lane->rank, swap->step);
    bool they_lent = was_lent(call, swap->partner, swap->step);
    if (they_lent && !we_lent)
        block_read(&swap->from, piece->offset + half.offset, half.bytes,
                   payload_of(lane, lane->rank, swap->step) + half.offset);
    if (we_lent && !they_lent && !has_released(call, swap->partner, swap->step))
        return false;
    call->at.answer_due = !we_lent && !they_lent;
    if (call->at.answer_due)
        swap_through(call, swap, theirs, half);
    else
        take(call, swap->partner, swap->step, theirs, &swap->to, piece->offset, piece->bytes);
    release(call, swap->step);
    return true;
}

/* The caller must post nothing between swap_offer and the end of this. */
INLINE bool swap_finish(struct call *call, const struct swap *swap)
{
    if (!call->at.answer_due && !swap_answer(call, swap))
        return false;
    if (!call->at.answer_due)
        return true;
    if (!has_released(call, swap->partner, swap->step))
        return false;
    struct piece half = half_of(swap, call->lane->rank, swap->partner);
    bring(payload_of(call->lane, call->lane->rank, swap->step) + half.offset, &swap->to,
          swap->piece.offset + half.offset, half.bytes, false);
    call->at.answer_due = false;
    return true;
}
