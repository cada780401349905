/* Everyone's blocks of a gather or allgather, lined up by position in one post's room. */
#pragma once

#include "core/choice.h"
#include "core/lane.h"

static inline bool lineup_fits(const struct shape *shape)
{
    return shape->bytes <= shape->chunk / shape->ranks;
}

/* The blocks lie `spacing` apart. */
static inline void lineup_deliver(const struct call *call, const struct tree *tree, const char *blocks, size_t spacing)
{
    if (!call->lane->team->ordered && !has_counts(call->collective)) {
        struct block all = side_range(call, &call->recv, 0, call->recv.count * (size_t)tree->size);
        block_write(&all, 0, all.bytes, blocks);
        return;
    }
    for (int position = 0; position < tree->size; position++) {
        struct block block = side_block(call, &call->recv, tree->rank_at[position]);
        block_write(&block, 0, block.bytes, blocks + (size_t)position * spacing);
    }
}
