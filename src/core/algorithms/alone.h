/* A team of one: every collective is a local copy. */
#pragma once

#include "core/call.h"

INLINE bool alone_step(const struct call *call, corale_collective collective)
{
    if (collective == CORALE_BARRIER || collective == CORALE_BCAST)
        return true;
    struct block from = send_has_blocks(collective) ? side_block_as(call, collective, &call->send, 0) : call->in;
    struct block to =
        is_one_of(collective, REDUCTIONS | SCATTERS) ? call->out : side_block_as(call, collective, &call->recv, 0);
    block_copy(&to, &from, 0, to.bytes);
    return true;
}
