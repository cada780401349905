/* Gather, allgather and scatter of small blocks along a tree. A post holds the blocks of one subtree, in
 * position order, and is as long as that subtree needs. */
#include "core/algorithms/fan_out.h"
#include "core/algorithms/lineup.h"

static size_t bytes_between(const struct call *call, int start, int end)
{
    return (size_t)(end - start) * call->bytes;
}

static size_t subtree_bytes(const struct call *call, const struct family *family)
{
    return bytes_between(call, family->bounds[0], family->bounds[family->members]);
}

/* Leaves at->piece at everyone's blocks on the root, and NULL elsewhere. */
static bool gather_up(struct call *call, const struct family *family)
{
    struct lane *lane = call->lane;
    if (!receive_from_all(call, family->ranks, family->members, 0, call->bytes))
        return false;
    char *blocks = family->parent == NOBODY ? lane->scratch : claim(call, 0, subtree_bytes(call, family));
    if (!blocks)
        return false;
    for (int i = 0; i < family->members; i++) {
        char *to = blocks + bytes_between(call, family->bounds[0], family->bounds[i]);
        if (i == family->own)
            block_read(&call->in, 0, call->bytes, to);
        else
            copy_bytes(to, lane->sources[i], bytes_between(call, family->bounds[i], family->bounds[i + 1]));
    }
    call->at.piece = family->parent == NOBODY ? blocks : NULL;
    if (family->parent != NOBODY)
        publish(call, 0, to_rank(family->parent));
    return true;
}

static bool gather_step(struct call *call)
{
    struct lane *lane = call->lane;
    const struct tree *tree = lane->team->fan_in;
    int head = call->collective == CORALE_GATHER ? call->root : tree->rank_at[0];
    BEGIN(call);
    AWAIT(call, gather_up(call, lane_family(lane, KIN_UP, tree, head)));
    if (call->collective == CORALE_ALLGATHER)
        AWAIT(call, fan_out(call, head, 1, bytes_between(call, 0, lane->size)));
    if (call->at.piece)
        lineup_deliver(call, tree, call->at.piece, 0, call->bytes);
    END(call);
}

static bool post_all_blocks(struct call *call, const struct tree *tree, const struct family *family)
{
    char *blocks = claim(call, 0, subtree_bytes(call, family));
    if (!blocks)
        return false;
    for (int position = 0; position < tree->size; position++) {
        struct block block = side_block(call, &call->send, tree->rank_at[position]);
        block_read(&block, 0, call->bytes, blocks + bytes_between(call, 0, position));
    }
    publish(call, 0, to_children(tree, family));
    struct block own = side_block(call, &call->send, call->root);
    block_copy(&call->out, &own, 0, call->bytes);
    return true;
}

static bool scatter_step(struct call *call)
{
    const struct tree *tree = call->lane->team->fan_out;
    const struct family *family = lane_family(call->lane, KIN_DOWN, tree, call->root);
    if (family->parent == NOBODY)
        return post_all_blocks(call, tree, family);
    const char *blocks = receive(call, family->parent, 0, 0);
    if (!blocks)
        return false;
    blocks += bytes_between(call, family->parent_start, family->bounds[0]);
    if (family->members > 1 && !send_copy(call, 0, blocks, subtree_bytes(call, family), to_children(tree, family)))
        return false;
    block_write(&call->out, 0, call->bytes, blocks + bytes_between(call, family->bounds[0], tree->position));
    return true;
}

static bool fits(const struct shape *shape)
{
    return shape->bytes <= shape->chunk / shape->ranks;
}

const struct algorithm algorithm_gather_tree = {"tree", ONLY(CORALE_GATHER) | ONLY(CORALE_ALLGATHER), gather_step,
                                                fits};
const struct algorithm algorithm_scatter_tree = {"tree", ONLY(CORALE_SCATTER), scatter_step, fits};
