/* Up a tree, down it, or both.
 *
 *   tree   k-nomial or binomial. Every subtree is a run of nodes, so operands stay in order, and the blocks of
 *          a gather or scatter travel as one message.
 *   twin   two binary trees below the root, which take the segments in turn. One's inner nodes are the
 *          other's leaves, so no node passes on more than the vector's length, however many there are. */
#include "netpath/leaders/round.h"

#include <limits.h>

enum { FROM_CHILDREN, TO_PARENT, FROM_PARENT, TO_CHILDREN };
enum { TWIN_MEMBERS = 3 };

/* A node's place is its distance from the root, counted backwards for odd segments. Place p has the children
 * 2p and 2p + 1. */
static void twin_family(const struct trip *trip, struct family *family)
{
    int nodes = trip->map->nodes;
    int root = trip->map->node_of[trip->route->root];
    int direction = trip->segment % 2 ? -1 : 1;
    int place = (direction * (trip->map->node - root) + nodes) % nodes;
    family->parent = place ? (root + direction * (place / 2) + nodes) % nodes : -1;
    family->members = 1;
    for (int child = place ? 2 * place : 1; child <= 2 * place + 1 && child < nodes; child++)
        family->ranks[family->members++] = (root + direction * child + nodes) % nodes;
}

static struct range subtree_range(const struct trip *trip, const struct family *family, int first, int end)
{
    return trip_range(trip, (struct run){family->bounds[first], family->bounds[end]});
}

/* All but a scatter pass down the whole buffer. */
static struct range range_down(const struct trip *trip, const struct family *family, int member)
{
    return trip->route->collective == CORALE_SCATTER ? subtree_range(trip, family, member, member + 1)
                                                     : trip_buffer(trip);
}

static int width_of(const struct family *family, int member)
{
    return family->bounds[member + 1] - family->bounds[member];
}

/* The widest subtrees go first, since they take longest. */
static void send_to_children(const struct trip *trip, const struct family *family, struct round *round)
{
    for (int width = INT_MAX, next = 0; width > 0; width = next, next = 0)
        for (int member = family->members - 1; member >= 0; member--) {
            int own_width = width_of(family, member);
            if (own_width < width && own_width > next)
                next = own_width;
            else if (own_width == width && member != family->own)
                round_add(round, LEG_SEND, family->ranks[member], range_down(trip, family, member));
        }
}

static void plan(const struct trip *trip, const struct family *family, int stage, struct round *round)
{
    round->own = family->own;
    if (stage == FROM_CHILDREN) {
        for (int member = 0; member < family->members; member++)
            if (member != family->own)
                round_add(round, trip_intake(trip), family->ranks[member],
                          subtree_range(trip, family, member, member + 1));
    } else if (stage == TO_CHILDREN) {
        send_to_children(trip, family, round);
    } else if (family->parent >= 0 && stage == TO_PARENT) {
        round_add(round, LEG_SEND, family->parent, subtree_range(trip, family, 0, family->members));
    } else if (family->parent >= 0) {
        round_add(round, LEG_STORE, family->parent, trip_buffer(trip));
    }
}

void tree_round(const struct trip *trip, int index, struct round *round)
{
    corale_collective collective = trip->route->collective;
    int stage = index + (is_one_of(collective, ONLY(CORALE_BCAST) | SCATTERS) ? FROM_PARENT : FROM_CHILDREN);
    round->spreading = stage >= FROM_PARENT;
    round->last = stage == (is_one_of(collective, ONLY(CORALE_REDUCE) | GATHERS) ? TO_PARENT : TO_CHILDREN);
    if (trip->route->pattern == PATTERN_TREE) {
        plan(trip, trip->family, stage, round);
        return;
    }
    int ranks[TWIN_MEMBERS] = {0};
    int bounds[TWIN_MEMBERS + 1] = {0, 1, 2, 3}; /* only whole buffers travel, so any will do */
    struct family twin = {.ranks = ranks, .bounds = bounds};
    twin_family(trip, &twin);
    plan(trip, &twin, stage, round);
}
