/* Reduce up the fan-in tree, in pipelined segments. For the collectives that have no root, each segment
 * then goes down the fan-out tree, and ranks keep the part that is theirs. */
#include "core/algorithms/fan_out.h"

/* Leaves at->piece at the result on the root, and NULL elsewhere. */
INLINE bool fan_in(struct call *call)
{
    struct progress *at = &call->at;
    const struct family *family = at->family;
    at->piece = NULL;
    if (family->members == 1)
        return send_block(call, at->step, &call->in, at->offset, at->length, to_rank(family->parent));

    if (!receive_from_all(call, family->ranks, family->members, at->step, at->length))
        return false;
    char *result =
        family->parent == NOBODY ? result_space(call) : claim_for(call, at->step, at->length, to_rank(family->parent));
    if (!result)
        return false;
    if (call->collective == CORALE_REDUCE)
        expect_next_segment(call, family->ranks[family->own == 0]);
    call->lane->sources[family->own] = operand(call, at->offset, at->length);
    if (at->length && !fold(call, result, family->members, at->length))
        return false;
    if (family->parent == NOBODY)
        at->piece = result;
    else
        publish(call, at->step, to_rank(family->parent));
    release(call, at->step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    struct lane *lane = call->lane;
    const struct tree *tree = tree_for_op(call, lane->team->fan_in);
    bool rooted = call->collective == CORALE_REDUCE;
    int head = rooted ? call->root : tree->rank_at[0];
    BEGIN(call);
    at->family = lane_family(lane, KIN_UP, tree, head);
    first_segment(call, rooted ? piece_size(lane, call->bytes) : lane->chunk);
    do {
        AWAIT(call, fan_in(call));
        if (!rooted)
            AWAIT(call, fan_out(call, head, at->step + 1, at->length));
        if (at->piece)
            deliver(call, at->piece);
        if (!rooted)
            release(call, at->step + 1);
    } while (next_segment(call, rooted ? 1 : 2));
    END(call);
}

const struct algorithm algorithm_reduce_tree = {
    "tree", ONLY(CORALE_BARRIER) | ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE) | REDUCE_SCATTERS, step, NULL};
