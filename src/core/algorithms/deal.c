#include "core/algorithms/deal.h"

static bool step(struct call *call)
{
    /* The commonest gets a copy of its own. */
    return call->collective == CORALE_ALLTOALLV ? deal_step(call, CORALE_ALLTOALLV) : deal_step(call, call->collective);
}

const struct algorithm algorithm_deal = {"pairwise", ALLGATHERS | ALLTOALLS, step, NULL};
