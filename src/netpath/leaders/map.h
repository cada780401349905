/* Which ranks lie on which node, and how the nodes are linked. Pure arithmetic.
 *
 * Nodes are numbered by their lowest ranks. A rank's position is its place when all ranks line up by node. */
#pragma once

#include "core/tree.h"

enum { MAX_LEVELS = 31 };

/* Recursive exchange runs among `cores` nodes: the product of the factors, and more than half of all. */
struct butterfly {
    int cores;
    int levels;
    int widest; /* of the factors */
    int factors[MAX_LEVELS];
};

struct map {
    int ranks;
    int nodes;
    int node;      /* this rank's */
    bool by_block; /* positions are ranks */
    int *node_of;
    int *position_of;
    int *rank_at;
    int *first_of; /* node n has the positions [first_of[n], first_of[n + 1]) */
    struct tree *knomial;
    struct tree *binomial;
    struct butterfly butterfly;
    int most_legs; /* of any round */
};

/* NULL: no memory. */
struct map *map_create(const int *node_of, int ranks, int nodes, int rank, int radix);
void map_free(struct map *map); /* NULL is ignored */

/* The root leads its node, so that its data takes no detour. Any other node is led by its lowest rank. */
INLINE int map_leader(const struct map *map, int node, int root)
{
    return map->node_of[root] == node ? root : map->rank_at[map->first_of[node]];
}
