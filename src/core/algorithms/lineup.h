/* A piece of everyone's block of a gather or allgather, lined up by position. */
#pragma once

#include "core/lane.h"

/* How much a block has of the piece at `offset`. */
INLINE size_t lineup_part(const struct block *block, size_t offset, size_t piece)
{
    return min_size(block->bytes - min_size(block->bytes, offset), piece);
}

/* All of a receiver's blocks, if a line of such pieces is exactly that. Otherwise it is empty. */
static inline struct block lineup_as_one(const struct call *call, size_t piece)
{
    bool as_one = !call->lane->team->ordered && piece == call->bytes;
    return side_range(call, &call->recv, 0, as_one ? call->recv.count * (size_t)call->lane->size : 0);
}

static inline void lineup_deliver(const struct call *call, const struct tree *tree, const char *line, size_t offset,
                                  size_t piece)
{
    struct block whole = lineup_as_one(call, piece);
    if (whole.bytes) {
        block_write(&whole, 0, whole.bytes, line);
        return;
    }
    for (int position = 0; position < tree->size; position++) {
        struct block block = side_block(call, &call->recv, tree->rank_at[position]);
        if (offset < block.bytes)
            block_write(&block, offset, lineup_part(&block, offset, piece), line + (size_t)position * piece);
    }
}
