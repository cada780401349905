/* The block that a rank sends to itself. */
#pragma once

#include "core/algorithms/stream.h"

INLINE void copy_own(const struct call *call, const struct block *to, const struct block *from, size_t offset,
                     size_t bytes)
{
    if (outgrows_cache(call, to) && !from->type && from->base != to->base)
        copy_loops->past_cache(to->base + offset, from->base + offset, bytes, false);
    else
        block_copy(to, from, offset, bytes);
}

/* The block can be copied bit by bit, in time that would go to waiting. at->offset is then how much has been, and
 * at->length is 0 once that is all. */
INLINE void keep_begin(struct call *call)
{
    call->at.length = SIZE_MAX;
}

INLINE void keep_up_to(struct call *call, size_t most)
{
    int rank = call->lane->rank;
    struct block from = own_source(call, call->collective, rank);
    struct block to = own_destination(call, call->collective, rank);
    size_t bytes = min_size(most, to.bytes - call->at.offset);
    copy_own(call, &to, &from, call->at.offset, bytes);
    call->at.length = to.bytes - (call->at.offset += bytes);
}

/* False if there was nothing left. */
INLINE bool keep_some(struct call *call)
{
    if (call->at.length == 0)
        return false;
    keep_up_to(call, (size_t)16 * KIB);
    return true;
}

INLINE void keep_rest(struct call *call)
{
    if (call->at.length)
        keep_up_to(call, SIZE_MAX);
}

/* A short block is better kept while its post travels. */
INLINE bool is_copied_twice_in_one_pass(const struct call *call, const struct block *to, const struct block *from,
                                        size_t piece, struct readers readers)
{
    bool is_long = from->bytes > SHORT_BLOCK && piece > INLINE_BYTES;
    bool is_plain = !to->type && !from->type && to->base != from->base;
    return is_long && is_plain && !outgrows_cache(call, to) && !is_string_move(piece, STRING_LEAST) &&
           !fills_past_cache(call, piece, readers) && !can_lend(call, from->base, piece);
}

/* stream_out, and the same piece into `to`. */
INLINE bool stream_out_and_keep(struct call *call, uint64_t step, const struct block *to, const struct block *from,
                                size_t number, struct readers readers)
{
    struct piece piece = piece_of(call, from, number);
    if (!is_copied_twice_in_one_pass(call, to, from, piece.bytes, readers)) {
        if (!stream_out(call, step, from, number, readers))
            return false;
        copy_own(call, to, from, piece.offset, piece.bytes);
        return true;
    }
    char *payload = claim_for(call, step, piece.bytes, readers);
    if (!payload)
        return false;
    copy_loops->twice(payload, to->base + piece.offset, from->base + piece.offset, piece.bytes);
    publish_part(call, step, from->bytes, readers);
    return true;
}
