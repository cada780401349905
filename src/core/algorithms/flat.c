#include "core/algorithms/flat.h"

/* One copy for each collective, with the others' branches gone. */
static bool step(struct call *call)
{
#define COPY_FOR(constant)                                                                                             \
    case constant:                                                                                                     \
        return flat_step(call, constant);
    switch (call->collective) {
        FOR_EACH_EVEN(COPY_FOR)
    default:
        __builtin_unreachable();
    }
}

static bool fits(const struct shape *shape)
{
    return is_one_of(shape->collective, FLAT_IN_SEGMENTS) ||
           shape->bytes <= flat_most_bytes(shape->collective, shape->ranks, shape->chunk);
}

const struct algorithm algorithm_flat = {"flat", EVEN, step, fits};
