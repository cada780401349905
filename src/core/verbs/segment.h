/* Cutting a vector into segments, and reducing the current one. See verbs.h. */
#pragma once

#include "core/lane.h"
#include "core/watch.h"

/* Cuts `bytes` evenly into at least `pieces` that fit a post. */
INLINE size_t even_piece(const struct lane *lane, size_t bytes, size_t pieces)
{
    if (lane->team->crowded) /* the two ends take turns on the CPUs anyway */
        return lane->chunk;
    size_t most = lane->chunk < (size_t)16 * SMALL_PAGE ? lane->chunk : lane->chunk - SMALL_PAGE; /* for the lead */
    return min_size(most, round_up(pieces > 1 ? divide_up(bytes, pieces) : bytes + !bytes, LINE));
}

/* The pieces of a stream: small enough that its two ends overlap, large enough to pay for their posts. */
INLINE size_t piece_size(const struct lane *lane, size_t bytes)
{
    size_t overlapping = min_size(divide_up(bytes, SHORT_BLOCK), PARCELS_EACH);
    size_t in_parcels = min_size(divide_up(bytes, lane_parcel_bytes(lane)), (size_t)2 * SLOTS);
    return even_piece(lane, bytes, max_size(overlapping, in_parcels));
}

/* Where everyone both sends and receives, there is no idle end for small pieces to start early. Pieces fit parcels. */
INLINE size_t exchange_piece_size(const struct lane *lane, size_t bytes)
{
    return even_piece(lane, bytes, divide_up(bytes, lane_parcel_bytes(lane)));
}

/* Long blocks of an alltoall are mostly swapped, in the ring. */
INLINE size_t swap_piece_size(const struct lane *lane, size_t bytes)
{
    return bytes <= lane->chunk ? lane->chunk : even_piece(lane, bytes, 1);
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
    return UNLIKELY(ordered) && is_one_of(call->collective, REDUCTIONS) && !call->reducer.op.commutative ? ordered
                                                                                                         : preferred;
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
    uint64_t far = call->at.far;
    call->at.echoes = call->at.far = 0;
    if (!(far | echoes) && reducer_fold_simply(&call->reducer, to, sources, count, bytes))
        return true;
    struct reducer reducer = call->reducer; /* a copy, so that the call need not lie in memory */
    reducer.workspace = &call->lane->workspace;
    bool folded = far | echoes ? reducer_fold_posts(&reducer, to, sources, count, bytes, far, echoes)
                               : reducer_fold_many(&reducer, to, sources, count, bytes);
    if (!is_stepped(call))
        lane_shelve_workspace(call->lane);
    return folded || watch_out_of_memory(call->lane);
}
