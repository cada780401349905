/* The verbs of a writer. See verbs.h. */
#pragma once

#include "core/lane.h"
#include "core/watch.h"

/* ---- Readers ---- */

INLINE struct readers to_rank(int rank)
{
    return (struct readers){NULL, rank, 1, 1, true};
}

INLINE struct readers to_everyone(const struct call *call)
{
    const struct lane *lane = call->lane;
    return lane->size == 2 ? to_rank(1 - lane->rank) : (struct readers){NULL, 0, lane->size, 1, false};
}

INLINE struct readers to_children(const struct tree *tree, const struct family *family)
{
    if (family->members == 2)
        return to_rank(family->ranks[1 - family->own]);
    return (struct readers){tree, family->root, READERS_CHILDREN, 0, false};
}

/* ---- Posting ---- */

INLINE struct post *own_post(const struct lane *lane, uint64_t step)
{
    return post_at(lane->box, lane->base + step);
}

INLINE bool has_posted(const struct lane *lane, uint64_t step)
{
    return lane->slots[slot_of(lane->base + step)].sequence == lane->base + step;
}

INLINE bool await_hold(const struct call *call, struct hold *hold)
{
    struct lane *lane = call->lane;
    return LIKELY(hold_is_known_over(lane, hold)) || (may_wait(call) ? lane_await_hold : hold_released)(lane, hold);
}

INLINE bool claim_slot(const struct call *call, uint64_t step)
{
    struct lane *lane = call->lane;
    if (is_stepped(call) && UNLIKELY(step >= SEQUENCE_CALL - 1))
        return watch_too_long(lane);
    return await_hold(call, &lane->slots[slot_of(lane->base + step)]);
}

/* The first half of warm_next_post, for a brief call that is about to wait. A stepped one would repeat it. */
INLINE void warm_next_slot(const struct call *call)
{
    if (!is_stepped(call))
        post_own(own_post(call->lane, SEQUENCE_CALL));
}

/* For a later step of this call, whose post will have a payload of `bytes`. */
INLINE void warm_slot(const struct call *call, uint64_t step, size_t bytes)
{
    own_lines(own_post(call->lane, step), POST_HEADER + (bytes <= INLINE_BYTES ? bytes : 0));
}

/* How much of the next buffer, after a post of this size. More stores than a core can queue would delay the return. */
INLINE size_t worth_warming(size_t bytes)
{
    enum { QUEUEABLE = 3 * KIB };
    if (uses_strings())
        return bytes < STRING_TO_FAR ? bytes : 0;
    return bytes < (size_t)2 * QUEUEABLE ? min_size(bytes, QUEUEABLE) : 0;
}

/* Room for a payload of up to lane->chunk bytes. Fill it, then publish. */
INLINE char *claim(struct call *call, uint64_t step, size_t bytes)
{
    struct lane *lane = call->lane;
    if (!claim_slot(call, step))
        return NULL;
    if (bytes <= INLINE_BYTES) {
        call->at.place = PLACE_INLINE;
        return own_post(lane, step)->payload;
    }
    if (!await_hold(call, &lane->buffers[lane->next_buffer]))
        return NULL;
    lane->to_warm = worth_warming(bytes);
    char *buffer = lane_next_buffer(lane, bytes);
    /* Where all of the buffer will be warmed, spending it would only hold up the reader. */
    bool spendable = lane->team->spends && !(lane->to_warm && uses_strings());
    call->at.place = lane_place_of(lane, buffer) | (spendable ? PLACE_SPENDABLE : 0);
    return buffer;
}

/* For a rank that is done with all its earlier payloads, answers included. One that never gets far ahead of its
 * readers then keeps to a few buffers, which stay in cache. */
INLINE void rewind_ring(struct call *call)
{
    struct lane *lane = call->lane;
    if (hold_is_known_over(lane, &lane->buffers[0]))
        lane->next_buffer = 0;
}

/* Like claim, for a payload that this rank will not touch once it is published. */
INLINE char *claim_for(struct call *call, uint64_t step, size_t bytes, struct readers readers)
{
    struct lane *lane = call->lane;
    if (bytes <= INLINE_BYTES || bytes > lane_parcel_bytes(lane) || readers.count != 1 || readers.may_leave ||
        !lane->parcels.usable)
        return claim(call, step, bytes);
    if (!claim_slot(call, step))
        return NULL;
    own_lines(own_post(lane, step), POST_HEADER); /* a waiting reader has it; it comes back during the fill */
    struct parcel parcel = parcels_take(&lane->parcels);
    char *payload = lane_address_of(lane, call->at.place = parcel.place);
    if (parcel.read > bytes) /* a later holder may write more of it */
        spend(payload + bytes, parcel.read - bytes);
    return payload;
}

/* `total` is the size of the whole transfer, which the readers check. */
INLINE void publish_part(struct call *call, uint64_t step, uint64_t total, struct readers readers)
{
    struct lane *lane = call->lane;
    uint64_t sequence = lane->base + step;
    struct post *post = own_post(lane, step);
    post->signature = signature_of(call);
    post->bytes = total;
    bool in_ring = call->at.place != PLACE_INLINE && !(call->at.place & (PLACE_LENT | PLACE_PARCEL));
    post->place = readers.apart ? call->at.place : call->at.place & ~(uint64_t)PLACE_SPENDABLE;
    if (is_one_of(call->collective, ONE_WAY) && call->at.place == PLACE_INLINE && UNLIKELY(lane_is_ahead(lane)))
        post->place = PLACE_AHEAD;
    if (UNLIKELY(call->pace == PACE_EARLY))
        post->place |= PLACE_AHEAD;
    post_publish(lane->box, post, sequence);

    lane->slots[slot_of(sequence)] = (struct hold){sequence, readers};
    if (in_ring) {
        lane->buffers[lane->next_buffer] = (struct hold){sequence, readers};
        lane->next_buffer = (lane->next_buffer + 1) % SLOTS;
    }
    if (is_stepped(call))
        lane_moved(lane);
}

INLINE void publish(struct call *call, uint64_t step, struct readers readers)
{
    publish_part(call, step, total_of(call), readers);
}

/* A reader cannot spend lent lines (see copy.h). While a vector fits its owner's cache, that costs a bcast or an
 * allreduce more than the staging copy does; and for longer where that is a string move. */
INLINE bool staging_is_faster(const struct call *call)
{
    size_t limit = call->collective == CORALE_BCAST ? 2 * MIB : call->collective == CORALE_ALLREDUCE ? MIB : 0;
    return call->bytes < (limit && uses_strings() ? (size_t)8 * MIB : limit) && call->lane->team->spends;
}

/* Lending saves a copy, but holds the call until the readers have released the post. */
INLINE bool can_lend(const struct call *call, const void *data, size_t bytes)
{
    const corale_team *team = call->lane->team;
    return is_stepped(call) && bytes >= (size_t)4 * KIB && call->lends &&
           (uintptr_t)data - (uintptr_t)team->arena < team->arena_span && !staging_is_faster(call);
}

/* Like claim, for a payload that already lies in a shared buffer. */
INLINE bool claim_lent(struct call *call, uint64_t step, const char *data)
{
    struct lane *lane = call->lane;
    if (!claim_slot(call, step))
        return false;
    call->at.place = lane_place_of(lane, data) | PLACE_LENT;
    call->lent = true;
    return true;
}

/* ---- Filling a claimed payload ---- */

/* The best way into a ring, where it is one. A parcel's lines are this core's already. */
INLINE bool stages_as_string(const struct call *call, const char *payload, const char *data, size_t bytes)
{
    return !is_tiny(call) && is_string_move(bytes, STRING_TO_FAR) && !(call->at.place & PLACE_PARCEL) &&
           !string_would_fetch(payload, data);
}

INLINE void stage(struct call *call, char *payload, const struct block *from, size_t offset, size_t bytes)
{
    const char *data = displace(from->base, (ptrdiff_t)offset);
    if (UNLIKELY(from->type) || !stages_as_string(call, payload, data, bytes)) {
        block_read(from, offset, bytes, payload);
        return;
    }
    call->at.place &= ~(uint64_t)PLACE_SPENDABLE;
    string_move(payload, data, bytes);
}

/* Lines that several ranks read cannot be spent. Where that matters, streaming stores avoid the slow ones. */
INLINE bool fills_past_cache(const struct call *call, size_t bytes, struct readers readers)
{
    return bytes >= (size_t)8 * KIB && !readers.apart && call->lane->team->spends;
}

/* Stages a whole payload, which this rank will not read again. */
INLINE void fill(struct call *call, char *payload, const struct block *from, size_t offset, size_t bytes,
                 struct readers readers)
{
    const char *data = displace(from->base, (ptrdiff_t)offset);
    bool by_loop = bytes > PULL_AHEAD && !from->type && !stages_as_string(call, payload, data, bytes);
    if (UNLIKELY(from->type) && fills_past_cache(call, bytes, readers))
        block_read_to_far(*from, offset, bytes, payload);
    else if (by_loop && fills_past_cache(call, bytes, readers))
        copy_loops->past_cache(payload, data, bytes, false);
    else if (by_loop && call->at.place & PLACE_SPENDABLE)
        copy_loops->pulling(payload, data, bytes, payload);
    else
        stage(call, payload, from, offset, bytes);
}

/* ---- Sending ---- */

/* Posts a range of one of the user's blocks. */
INLINE bool send_part(struct call *call, uint64_t step, const struct block *from, size_t offset, size_t bytes,
                      uint64_t total, struct readers readers)
{
    if (!from->type && can_lend(call, from->base, bytes)) {
        if (!claim_lent(call, step, from->base + offset))
            return false;
    } else {
        char *payload = claim_for(call, step, bytes, readers);
        if (!payload)
            return false;
        fill(call, payload, from, offset, bytes, readers);
    }
    publish_part(call, step, total, readers);
    return true;
}

INLINE bool send_block(struct call *call, uint64_t step, const struct block *from, size_t offset, size_t bytes,
                       struct readers readers)
{
    return send_part(call, step, from, offset, bytes, total_of(call), readers);
}

/* Posts bytes that may change afterwards. */
INLINE bool send_copy(struct call *call, uint64_t step, const char *data, size_t bytes, struct readers readers)
{
    char *payload = claim_for(call, step, bytes, readers);
    if (!payload)
        return false;
    fill(call, payload, &(struct block){(char *)data, bytes}, 0, bytes, readers);
    publish(call, step, readers);
    return true;
}
