/* Cutting a vector into segments, and reducing the current one. See verbs.h. */
#pragma once

#include "core/lane.h"
#include "core/watch.h"

/* The pieces of a stream: small enough that its two ends overlap, large enough to pay for their posts. */
INLINE size_t piece_size(const struct lane *lane, size_t bytes)
{
    if (lane->team->crowded) /* the ends take turns on the CPUs anyway */
        return lane->chunk;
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
