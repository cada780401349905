/* A block that goes straight from one rank to others, piece by piece. Only its two ends know its size. */
#pragma once

#include "core/survey.h"
#include "core/verbs.h"

struct piece {
    size_t offset;
    size_t bytes; /* 0 past the block's end */
    bool more;
};

INLINE struct piece piece_of(const struct call *call, const struct block *block, size_t number)
{
    if (is_stepped(call) && block->bytes <= call->at.carried)
        return (struct piece){0};
    if (!is_stepped(call) || LIKELY(block->bytes <= INLINE_BYTES))
        return (struct piece){0, number ? 0 : block->bytes, false};
    /* A gather's root is not idle at first: it has its own block to copy. */
    size_t size = is_one_of(call->collective, SCATTERS)    ? piece_size(call->lane, block->bytes)
                  : is_one_of(call->collective, ALLTOALLS) ? swap_piece_size(call->lane, block->bytes)
                                                           : exchange_piece_size(call->lane, block->bytes);
    size_t offset = min_size(number * size, block->bytes);
    return (struct piece){offset, min_size(size, block->bytes - offset), block->bytes - offset > size};
}

/* For a rank that has a stream in each round. The odd stride spreads the pieces of a lone long block over all slots. */
INLINE uint64_t steps_per_piece(const struct lane *lane)
{
    return (uint64_t)(lane->size | 1);
}

INLINE uint64_t step_of(const struct call *call, struct turn turn)
{
    return call->at.step + turn.piece * steps_per_piece(call->lane) + (uint64_t)turn.round;
}

/* How many times its room in the cache a result must fill before streaming stores pay. Those of less than a line are
 * slow: they pay first in an alltoall, whose send buffer is as large, and last where a plain copy shares its reads with
 * the staging. String moves fetch no more than streaming stores do. */
INLINE size_t overflow_to_stream(corale_collective collective)
{
    if (uses_strings())
        return is_one_of(collective, ALLGATHERS) ? 8 : 2;
    if (copy_loops->stores_whole_lines)
        return 1;
    return is_one_of(collective, ALLTOALLS) ? 2 : is_one_of(collective, GATHERS) ? 4 : 8;
}

/* Whether a buffer of such blocks, one for each rank, would only push itself out of the cache. A root has most of
 * the cache to itself. */
INLINE bool outgrows_cache(const struct call *call, const struct block *block)
{
    size_t total = block->bytes * (size_t)call->lane->size;
    if (!is_stepped(call) || block->bytes < (size_t)16 * KIB || block->type)
        return false;
    /* Without a survey, a node has at most two ranks, which have its cache to themselves. Making one takes
     * milliseconds. */
    if (total < (size_t)(survey_if_known() ? 1 : 8) * MIB)
        return false;
    struct cache cache = survey_get()->cache;
    size_t room = is_one_of(call->collective, ROOTED) ? cache.whole / 4 : cache.share / 4 * 3;
    return total >= room * overflow_to_stream(call->collective);
}

INLINE bool stream_out(struct call *call, uint64_t step, const struct block *from, size_t number,
                       struct readers readers)
{
    struct piece piece = piece_of(call, from, number);
    return !piece.bytes || send_part(call, step, from, piece.offset, piece.bytes, from->bytes, readers);
}

/* The next piece comes `stride` steps later. */
INLINE bool stream_in(struct call *call, int rank, uint64_t step, uint64_t stride, const struct block *to,
                      size_t number)
{
    struct piece piece = piece_of(call, to, number);
    if (!piece.bytes)
        return true;
    const char *payload = receive_part(call, rank, step, piece.bytes, to->bytes);
    if (!payload)
        return false;
    if (piece.more && is_one_of(call->collective, ROOTED)) /* the writer is often ahead */
        expect(call, rank, step + stride, 0);
    if (outgrows_cache(call, to) && recv_has_blocks(call->collective))
        copy_loops->past_cache(to->base + piece.offset, payload, piece.bytes, is_spendable(call, rank, step));
    else
        take(call, rank, step, payload, to, piece.offset, piece.bytes);
    return true;
}
