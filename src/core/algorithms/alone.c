/* A team of one: every collective is a local copy. */
#include "core/call.h"

static bool step(struct call *call)
{
    corale_collective collective = call->collective;
    if (collective == CORALE_BARRIER || collective == CORALE_BCAST)
        return true;
    struct block from = send_has_blocks(collective) ? side_block(call, &call->send, 0) : call->in;
    struct block to = is_one_of(collective, REDUCTIONS | SCATTERS) ? call->out : side_block(call, &call->recv, 0);
    block_copy(&to, &from, 0, to.bytes);
    return true;
}

const struct algorithm algorithm_alone = {"alone", EVERY_COLLECTIVE, step, NULL};
