/* Everyone's blocks of a gather or allgather, lined up by position in one post's room. */
#pragma once

#include "core/choice.h"
#include "core/lane.h"

static inline bool lineup_fits(const struct shape *shape)
{
    return shape->bytes <= shape->chunk / shape->ranks;
}

/* All of a receiver's blocks, if they are in the line's order and without padding. Otherwise it is empty. */
static inline struct block lineup_as_one(const struct call *call)
{
    bool as_one = !call->lane->team->ordered && !has_counts(call->collective);
    return side_range(call, &call->recv, 0, as_one ? call->recv.count * (size_t)call->lane->size : 0);
}

/* The blocks lie `spacing` apart. */
static inline void lineup_deliver(const struct call *call, const struct tree *tree, const char *blocks, size_t spacing)
{
    struct block whole = lineup_as_one(call);
    if (whole.bytes) {
        block_write(&whole, 0, whole.bytes, blocks);
        return;
    }
    for (int position = 0; position < tree->size; position++) {
        struct block block = side_block(call, &call->recv, tree->rank_at[position]);
        block_write(&block, 0, block.bytes, blocks + (size_t)position * spacing);
    }
}
