#include "core/algorithms/bundle.h"

static bool step(struct call *call)
{
    return bundle_step(call, call->collective);
}

static bool fits(const struct shape *shape)
{
    return shape->element * (shape->ranks - 1) <= shape->chunk;
}

const struct algorithm algorithm_bundle = {"bundle", REDUCE_SCATTERS, step, fits};
