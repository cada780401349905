#include "core/algorithms/alone.h"

static bool step(struct call *call)
{
    return alone_step(call, call->collective);
}

const struct algorithm algorithm_alone = {"alone", EVERY_COLLECTIVE, step, NULL};
