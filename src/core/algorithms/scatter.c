#include "core/algorithms/scatter.h"

static bool step(struct call *call)
{
    return scatter_step(call, call->collective);
}

const struct algorithm algorithm_scatter = {"direct", SCATTERS, step, NULL};
