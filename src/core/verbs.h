/* The verbs that algorithms are written in. None of them waits: one that cannot finish returns false or
 * NULL, and may be called again with the same arguments.
 *
 * The rules of the protocol:
 * 1. The two ends of a post agree on its step. A rank posts at most once in a step, in rising steps.
 * 2. A rank receives in rising steps, and releases each step when it has finished with its posts.
 * 3. A post's readers include all who receive it.
 * Then nothing deadlocks, since a writer only ever waits for the release of an earlier step. */
#pragma once

#include "core/lane.h"
#include "core/watch.h"

/* A step function is a coroutine. Its locals do not survive an AWAIT: they are set before BEGIN, or live
 * in call->at. */
#define BEGIN(call)                                                                                                    \
    switch ((call)->at.resume) {                                                                                       \
    default:
#define AWAIT(call, condition)                                                                                         \
    do {                                                                                                               \
        (call)->at.resume = __LINE__;                                                                                  \
        __attribute__((fallthrough));                                                                                  \
    case __LINE__:                                                                                                     \
        if (!(condition))                                                                                              \
            return false;                                                                                              \
    } while (0)
#define END(call)                                                                                                      \
    }                                                                                                                  \
    return true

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
    return &lane->box->posts[slot_of(lane->base + step)];
}

INLINE bool claim_slot(struct lane *lane, uint64_t step)
{
    if (UNLIKELY(step >= SEQUENCE_CALL - 1))
        return watch_too_long(lane);
    return hold_is_over(lane, &lane->slots[slot_of(lane->base + step)]);
}

/* Room for a payload of up to lane->chunk bytes. Fill it, then publish. */
INLINE char *claim(struct call *call, uint64_t step, size_t bytes)
{
    struct lane *lane = call->lane;
    if (!claim_slot(lane, step))
        return NULL;
    if (bytes <= INLINE_BYTES) {
        call->at.place = PLACE_INLINE;
        lane->warm = bytes;
        return own_post(lane, step)->payload;
    }
    if (!hold_is_over(lane, &lane->buffers[lane->next_buffer]))
        return NULL;
    lane->warm_ring = true;
    lane->warm = 0;
    char *buffer = lane->ring->start + lane->next_buffer * lane->chunk;
    call->at.place = (uint64_t)(buffer - lane->team->arena) << PLACE_SHIFT;
    return buffer;
}

/* `total` is the size of the whole transfer, which the readers check. */
INLINE void publish_part(struct call *call, uint64_t step, uint64_t total, struct readers readers)
{
    struct lane *lane = call->lane;
    uint64_t sequence = lane->base + step;
    struct post *post = own_post(lane, step);
    post->signature = lane->signature;
    post->bytes = total;
    bool in_ring = call->at.place != PLACE_INLINE && !(call->at.place & PLACE_LENT);
    post->place = call->at.place | (in_ring && readers.apart && lane->team->spends ? PLACE_SPENDABLE : 0);
    post_publish(lane->box, post, sequence);

    lane->slots[slot_of(sequence)] = (struct hold){sequence, readers};
    if (in_ring) {
        lane->buffers[lane->next_buffer] = (struct hold){sequence, readers};
        lane->next_buffer = (lane->next_buffer + 1) % SLOTS;
    }
    lane_moved(lane);
}

INLINE void publish(struct call *call, uint64_t step, struct readers readers)
{
    publish_part(call, step, call->lane->bytes, readers);
}

/* Lending saves a copy, but holds the call until the readers have released the post. */
INLINE bool can_lend(const struct call *call, const void *data, size_t bytes)
{
    const corale_team *team = call->lane->team;
    return bytes >= (size_t)4 * KIB && call->lends && (uintptr_t)data - (uintptr_t)team->arena < team->arena_span;
}

/* Like claim, for a payload that already lies in a shared buffer. */
INLINE bool claim_lent(struct call *call, uint64_t step, const char *data)
{
    struct lane *lane = call->lane;
    if (!claim_slot(lane, step))
        return false;
    call->at.place = (uint64_t)(data - lane->team->arena) << PLACE_SHIFT | PLACE_LENT;
    call->lent = true;
    return true;
}

/* Lines that several ranks read cannot be spent. Where that matters, streaming stores avoid the slow ones. */
INLINE void fill(const struct call *call, char *payload, const char *data, size_t bytes, struct readers readers)
{
    const corale_team *team = call->lane->team;
    if (bytes >= (size_t)8 * KIB && !readers.apart && team->spends && team->manners.crowding == CROWDING_NONE)
        copy_past_cache(payload, data, bytes, false);
    else
        copy_bytes(payload, data, bytes);
}

/* Posts a range of one of the user's blocks. */
INLINE bool send_part(struct call *call, uint64_t step, const struct block *from, size_t offset, size_t bytes,
                      uint64_t total, struct readers readers)
{
    if (!from->type && can_lend(call, from->base, bytes)) {
        if (!claim_lent(call, step, from->base + offset))
            return false;
    } else {
        char *payload = claim(call, step, bytes);
        if (!payload)
            return false;
        if (from->type)
            block_read(from, offset, bytes, payload);
        else
            fill(call, payload, displace(from->base, (ptrdiff_t)offset), bytes, readers);
    }
    publish_part(call, step, total, readers);
    return true;
}

INLINE bool send_block(struct call *call, uint64_t step, const struct block *from, size_t offset, size_t bytes,
                       struct readers readers)
{
    return send_part(call, step, from, offset, bytes, call->lane->bytes, readers);
}

/* Posts bytes that may change afterwards. */
INLINE bool send_copy(struct call *call, uint64_t step, const char *data, size_t bytes, struct readers readers)
{
    char *payload = claim(call, step, bytes);
    if (!payload)
        return false;
    fill(call, payload, data, bytes, readers);
    publish(call, step, readers);
    return true;
}

/* ---- Receiving ---- */

INLINE const struct post *post_of(const struct lane *lane, int rank, uint64_t step)
{
    return &lane->links[rank].box->posts[slot_of(lane->base + step)];
}

/* Starts fetching all lines of a small post at once, so that they arrive with its sequence. */
INLINE void expect(const struct call *call, int rank, uint64_t step, size_t bytes)
{
    const char *post = (const char *)post_of(call->lane, rank, step);
    __builtin_prefetch(post);
    if (bytes <= INLINE_BYTES)
        for (size_t line = LINE; line < POST_HEADER + bytes; line += LINE)
            __builtin_prefetch(post + line);
}

/* Of a post that this rank has received or published. */
INLINE char *payload_of(const struct lane *lane, int rank, uint64_t step)
{
    const struct post *post = post_of(lane, rank, step);
    return (char *)(post->place == PLACE_INLINE ? post->payload
                                                : lane->links[rank].arena + (post->place >> PLACE_SHIFT));
}

/* The payload of `rank`'s post, which stays valid until this rank releases the step. */
INLINE const char *receive_part(struct call *call, int rank, uint64_t step, size_t bytes, uint64_t total)
{
    struct lane *lane = call->lane;
    struct link *link = &lane->links[rank];
    const struct post *post = post_of(lane, rank, step);
    expect(call, rank, step, bytes);
    if (!post_arrived(post, lane->base + step)) {
        lane_awaits(lane, rank, true, lane->base + step);
        return NULL;
    }
    if (UNLIKELY(post->signature != lane->signature || post->bytes != total)) {
        watch_mismatch(lane, total, rank, post->signature, post->bytes);
        return NULL;
    }
    /* Whoever posts in this call has finished with all earlier ones. */
    if (sequence_before(link->released, lane->base))
        link->released = lane->base;
    if (post->place == PLACE_INLINE) {
        lane->warm = bytes;
        /* A writer that waits for nobody may be calls ahead. Not the next call's slot: one that is not ahead
         * has just warmed that. */
        if (is_one_of(call->collective, ROOTED | SCANS))
            expect(call, rank, step + 2 * SEQUENCE_CALL, bytes);
    }
    return payload_of(lane, rank, step);
}

INLINE const char *receive(struct call *call, int rank, uint64_t step, size_t bytes)
{
    return receive_part(call, rank, step, bytes, call->lane->bytes);
}

/* Of a post that has been received. */
INLINE bool was_lent(const struct call *call, int rank, uint64_t step)
{
    return post_of(call->lane, rank, step)->place & PLACE_LENT;
}

INLINE bool is_spendable(const struct call *call, int rank, uint64_t step)
{
    return post_of(call->lane, rank, step)->place & PLACE_SPENDABLE;
}

/* Copies from a received post, for the last time, into a range of a block. */
INLINE void take(const struct call *call, int rank, uint64_t step, const char *from, const struct block *to,
                 size_t offset, size_t bytes)
{
    if (bytes <= LINE || !is_spendable(call, rank, step)) {
        block_write(to, offset, bytes, from);
    } else if (!to->type) {
        copy_and_spend_lines(to->base + offset, (char *)from, bytes);
    } else {
        block_write(to, offset, bytes, from);
        spend((char *)from, bytes);
    }
}

/* Makes a received post the operand number `index` of the next fold, which spends it if it may. */
INLINE bool set_source(struct call *call, int index, const char *from, int rank, uint64_t step)
{
    call->lane->sources[index] = from;
    if (from && index < 64 && is_spendable(call, rank, step))
        call->at.echoes |= UINT64_C(1) << index;
    return from != NULL;
}

/* Fills lane->sources[i] with the post of ranks[i], or of rank i if `ranks` is NULL. Skips this rank. */
INLINE bool receive_from_all(struct call *call, const int *ranks, int count, uint64_t step, size_t bytes)
{
    struct lane *lane = call->lane;
    for (int i = call->at.received + 1; count > 2 && i < count && i <= call->at.received + SLOTS; i++)
        expect(call, ranks ? ranks[i] : i, step, 0);
    for (int i = call->at.received; i < count; call->at.received = ++i) {
        int rank = ranks ? ranks[i] : i;
        if (rank != lane->rank && !set_source(call, i, receive(call, rank, step, bytes), rank, step))
            return false;
    }
    return true;
}

INLINE void release(struct call *call, uint64_t step)
{
    call->at.received = 0;
    mailbox_release(call->lane->box, call->lane->base + step + 1);
    lane_moved(call->lane); /* not on receiving, which a step may repeat for as long as it is stuck */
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

/* ---- Segments ---- */

/* The pieces of a stream: small enough that its two ends overlap, large enough to pay for their posts. */
INLINE size_t piece_size(const struct lane *lane, size_t bytes)
{
    return min_size(lane->chunk, max_size(bytes / 8 & ~(size_t)(KIB - 1), (size_t)8 * KIB));
}

/* Cuts call->bytes into segments of whole elements, of about `size`. There is always a first one. */
INLINE void first_segment(struct call *call, size_t size)
{
    const struct reducer *reducer = &call->reducer;
    call->at.segment = size;
    call->at.length = call->bytes;
    if (call->bytes > size)
        call->at.length = call->at.segment = max_size(reducer_elements(reducer, size), 1) * reducer->element;
}

INLINE bool next_segment(struct call *call, uint64_t steps_taken)
{
    struct progress *at = &call->at;
    at->step += steps_taken;
    at->offset += at->length;
    at->length = min_size(at->segment, call->bytes - at->offset);
    return at->length > 0;
}

/* ---- Reducing the current segment ---- */

/* The tree whose positions give an order that the op allows. */
INLINE const struct tree *tree_for_op(const struct call *call, const struct tree *preferred)
{
    const struct tree *ordered = call->lane->team->ordered;
    return UNLIKELY(ordered) && call->bytes && !call->reducer.op.commutative ? ordered : preferred;
}

/* A range of this rank's operand, packed. */
INLINE const char *operand(const struct call *call, size_t offset, size_t bytes)
{
    if (LIKELY(!call->in.type))
        return displace(call->in.base, (ptrdiff_t)offset);
    type_pack(call->in.type, call->in.base, offset, bytes, call->lane->scratch);
    return call->lane->scratch;
}

/* Where to build the segment's result: in its final place if that is possible. */
INLINE char *result_space(const struct call *call)
{
    bool direct = !call->out.type && call->out.bytes == call->bytes;
    return LIKELY(direct) ? displace(call->out.base, (ptrdiff_t)call->at.offset) : call->lane->scratch;
}

/* Stores as much of the segment's result as belongs to this rank. */
INLINE void deliver(const struct call *call, const char *result)
{
    const struct progress *at = &call->at;
    if (result != call->lane->scratch && result == result_space(call))
        return;
    size_t start = max_size(at->offset, call->out_start);
    size_t end = min_size(at->offset + at->length, call->out_start + call->out.bytes);
    if (start < end)
        block_write(&call->out, start - call->out_start, end - start, result + (start - at->offset));
}

/* Folds the first `count` of lane->sources. */
INLINE bool fold(struct call *call, char *to, int count, size_t bytes)
{
    const char *const *sources = call->lane->sources;
    uint64_t echoes = call->at.echoes;
    call->at.echoes = 0;
    if (count == 2 && call->reducer.combine && echoes != 3) {
        call->reducer.combine(to, echoes ? (char *)sources[echoes >> 1] : NULL, sources[0], sources[1],
                              reducer_elements(&call->reducer, bytes));
        return true;
    }
    struct reducer reducer = call->reducer; /* a copy, so that the call need not lie in memory */
    return (echoes ? reducer_fold_echoing(&reducer, to, sources, count, bytes, echoes)
                   : reducer_fold(&reducer, to, sources, count, bytes)) ||
           watch_out_of_memory(call->lane);
}
