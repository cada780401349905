/* Everyone's blocks of a gather or allgather, lined up by position in one post's room. */
#pragma once

#include "core/choice.h"
#include "core/lane.h"

static inline bool lineup_fits(const struct shape *shape)
{
    return shape->bytes <= shape->chunk / shape->ranks;
}

static inline void lineup_deliver(const struct call *call, const struct tree *tree, const char *blocks)
{
    int run = call->lane->team->ordered ? 1 : tree->size; /* of positions that are consecutive ranks */
    for (int position = 0; position < tree->size; position += run) {
        struct block to = side_range(call, &call->recv, (ptrdiff_t)call->recv.count * tree->rank_at[position],
                                     call->recv.count * (size_t)run);
        block_write(&to, 0, to.bytes, blocks + (size_t)position * call->bytes);
    }
}
