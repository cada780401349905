#include "core/algorithms/collect.h"

static bool step(struct call *call)
{
    return collect_step(call, call->collective);
}

const struct algorithm algorithm_collect = {"direct", GATHERS | ALLGATHERS, step, NULL};
