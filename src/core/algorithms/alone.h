/* A team of one: every collective is a local copy. */
#pragma once

#include "core/call.h"

INLINE bool alone_step(const struct call *call, corale_collective collective)
{
    if (collective == CORALE_BARRIER || collective == CORALE_BCAST)
        return true;
    struct block from = own_source(call, collective, 0);
    struct block to = own_destination(call, collective, 0);
    block_copy(&to, &from, 0, to.bytes);
    return true;
}
