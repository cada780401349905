/* Any even collective in one step: whoever has something for others posts it once, and everyone reads the
 * posts that concern it. That costs up to ranks^2 transfers, which small teams can afford. */
#pragma once

#include "core/verbs.h"

INLINE size_t flat_block_bytes(const struct call *call, corale_collective collective)
{
    return collective == CORALE_REDUCE_SCATTER_BLOCK ? call->out.bytes
           : is_one_of(collective, FLAT_IN_SEGMENTS) ? call->at.length
                                                     : call->bytes;
}

/* A post holds a segment of `length`, or a block for each other rank. */
INLINE size_t flat_post_bytes(const struct call *call, corale_collective collective, size_t length)
{
    return is_one_of(collective, DEALT) ? flat_block_bytes(call, collective) * (size_t)(call->lane->size - 1) : length;
}

/* All the blocks of a side, as one. */
INLINE struct block flat_whole(const struct call *call, const struct side *side)
{
    return side_range(call, side, 0, side->count * (size_t)call->lane->size);
}

INLINE struct readers flat_readers(const struct call *call, corale_collective collective)
{
    const struct lane *lane = call->lane;
    bool at_root = lane->rank == call->root;
    if (is_one_of(collective, SCANS))
        return (struct readers){NULL, lane->rank + 1, lane->size - lane->rank - 1, 1, lane->rank + 2 == lane->size};
    if (is_one_of(collective, ONLY(CORALE_REDUCE) | GATHERS))
        return at_root ? (struct readers){0} : to_rank(call->root);
    if (is_one_of(collective, ROOTED) && !at_root)
        return (struct readers){0};
    struct readers readers = to_everyone(call);
    readers.apart |= is_one_of(collective, DEALT);
    return readers;
}

INLINE bool flat_reads(const struct call *call, corale_collective collective)
{
    int rank = call->lane->rank;
    return is_one_of(collective, FROM_ROOT) ? rank != call->root
           : is_one_of(collective, ROOTED)  ? rank == call->root
                                            : rank > 0 || !is_one_of(collective, SCANS);
}

/* A brief call that reads warms the next slot while it waits; at its end, the CPU is still busy reading ahead. But a
 * core drops prefetches while many lines are under way, so after long posts it must be done again. */
INLINE bool flat_warms_surely(const struct call *call, corale_collective collective)
{
    return flat_reads(call, collective) && call->bytes * (size_t)call->lane->size <= (size_t)8 * LINE;
}

INLINE bool flat_give(struct call *call, corale_collective collective)
{
    struct readers readers = flat_readers(call, collective);
    size_t bytes = flat_post_bytes(call, collective, call->at.length);
    if (readers.count == 0)
        return true;
    if (is_stepped(call) && UNLIKELY(has_posted(call->lane, call->at.step))) /* eagerly, or early */
        return true;
    char *payload = claim_for(call, call->at.step, bytes, readers);
    if (!payload)
        return false;
    if (is_one_of(collective, DEALT)) {
        struct block from = send_has_blocks(collective) ? flat_whole(call, &call->send) : call->in;
        size_t before = flat_block_bytes(call, collective) * (size_t)call->lane->rank;
        if (before)
            stage(call, payload, &from, 0, before);
        if (before < bytes)
            stage(call, payload + before, &from, before + flat_block_bytes(call, collective), bytes - before);
    } else {
        stage(call, payload, collective == CORALE_BCAST ? &call->out : &call->in, call->at.offset, bytes);
    }
    publish(call, call->at.step, readers);
    return true;
}

/* This rank's part of a received post. */
INLINE const char *flat_part(const struct call *call, corale_collective collective, const char *payload, int writer)
{
    int rank = call->lane->rank;
    return payload +
           (is_one_of(collective, DEALT) ? (size_t)(rank - (rank > writer)) * flat_block_bytes(call, collective) : 0);
}

/* The blocks that stay on this rank. It is something to do while the posts travel. */
INLINE void flat_keep(struct call *call, corale_collective collective)
{
    int rank = call->lane->rank;
    if (!is_one_of(collective, BLOCKWISE) || call->in_place || (is_one_of(collective, ROOTED) && rank != call->root))
        return;
    struct block from = own_source(call, collective, rank);
    struct block to = own_destination(call, collective, rank);
    block_copy(&to, &from, 0, call->bytes);
}

INLINE bool flat_fold(struct call *call, corale_collective collective, int count)
{
    struct lane *lane = call->lane;
    size_t bytes = flat_block_bytes(call, collective);
    for (int rank = 0; is_one_of(collective, DEALT) && rank < count; rank++)
        if (rank != lane->rank)
            lane->sources[rank] = flat_part(call, collective, lane->sources[rank], rank);
    if (collective != CORALE_EXSCAN)
        lane->sources[lane->rank] = operand(call, call->out_start + call->at.offset, bytes);
    /* In place, a reduce-scatter's result starts where rank 0's block does, which has been posted. */
    char *result = LIKELY(!call->out.type) ? call->out.base + call->at.offset : lane->scratch;
    if (!fold(call, result, count, bytes))
        return false;
    if (UNLIKELY(call->out.type))
        block_write(&call->out, call->at.offset, bytes, result);
    return true;
}

INLINE bool flat_take(struct call *call, corale_collective collective)
{
    struct lane *lane = call->lane;
    size_t bytes = flat_post_bytes(call, collective, call->at.length);
    if (collective != CORALE_SCAN && !flat_reads(call, collective))
        return true;
    if (is_one_of(collective, FROM_ROOT)) {
        const char *payload = receive(call, call->root, 0, bytes);
        if (payload)
            take(call, call->root, 0, flat_part(call, collective, payload, call->root), &call->out, 0, call->bytes);
        return payload != NULL;
    }
    int count = is_one_of(collective, SCANS) ? lane->rank + (collective == CORALE_SCAN) : lane->size;
    if (!receive_from_all(call, NULL, count, call->at.step, bytes))
        return false;
    if (!is_one_of(collective, SCANS) && !call->at.overlapped)
        settle(call, call->at.step);
    if (is_one_of(collective, ALLTOALLS) && lane->size > SLOTS) /* it reads a page of every peer's buffer */
        rewind_ring(call);
    if (is_one_of(collective, REDUCTIONS))
        return flat_fold(call, collective, count);
    if (collective != CORALE_BARRIER) {
        struct block to = flat_whole(call, &call->recv);
        for (int rank = 0; count > 2 && bytes > INLINE_BYTES && rank < count; rank++)
            if (rank != lane->rank) /* all parts travel at once */
                pull_start(flat_part(call, collective, lane->sources[rank], rank), call->bytes);
        for (int rank = 0; rank < count; rank++)
            if (rank != lane->rank)
                take(call, rank, 0, flat_part(call, collective, lane->sources[rank], rank), &to,
                     (size_t)rank * call->bytes, call->bytes);
    }
    return true;
}

INLINE bool flat_step(struct call *call, corale_collective collective)
{
    bool in_segments = is_stepped(call) && is_one_of(collective, FLAT_IN_SEGMENTS);
    if (call->at.offset == 0)
        first_segment(call, in_segments ? call->lane->chunk : SIZE_MAX);
    for (;;) {
        if (!call->at.resume) {
            if (!flat_give(call, collective))
                return false;
            if (flat_reads(call, collective))
                warm_next_slot(call);
            flat_keep(call, collective);
            /* Its path is so short that a mispredicted branch of the caller's can take the peers' slots from them. */
            if (collective == CORALE_BARRIER)
                cpu_stop_speculating();
            call->at.resume = 1;
        }
        if (!flat_take(call, collective))
            return false;
        if (!in_segments || !next_segment(call, 1))
            return true;
        release(call, call->at.step - 1);
        call->at.resume = 0;
    }
}
