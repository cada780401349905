/* Tells everyone a root that only the root knows. The news goes down the k-nomial tree counted from the
 * root, so a rank polls all who could be its parent: (radix - 1) log(ranks) of them. `out` holds an int,
 * which is the rank's own number at the root and NOBODY elsewhere. */
#include "core/verbs.h"

static bool hear(struct call *call, int *root)
{
    const struct lane *lane = call->lane;
    int radix = lane->team->radix;
    for (int64_t weight = 1; weight < lane->size; weight *= radix)
        for (int64_t distance = weight; distance < weight * radix && distance < lane->size; distance += weight) {
            int source = (int)((lane->rank - distance + lane->size) % lane->size);
            const char *news = receive(call, source, 0, sizeof *root);
            if (news) {
                memcpy(root, news, sizeof *root);
                return true;
            }
        }
    lane_awaits(call->lane, NOBODY, false, 0);
    return false;
}

static bool step(struct call *call)
{
    const struct lane *lane = call->lane;
    int *root = (int *)call->out.base;
    if (*root == NOBODY && !hear(call, root))
        return false;
    int distance = (lane->rank - *root + lane->size) % lane->size;
    bool has_children = knomial_weight(distance, lane->size, lane->team->radix) > 1 && distance + 1 < lane->size;
    return !has_children || send_copy(call, 0, call->out.base, sizeof *root, to_everyone(call));
}

const struct algorithm algorithm_announce = {"announce", ONLY(CORALE_BCAST), step, NULL};
