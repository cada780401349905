/* k-nomial trees, grouped by the hardware. Pure arithmetic.
 *
 * Ranks stand in a line, at positions. The line is cut into at most `radix` blocks, each block again, and
 * so on down to single ranks; hardware borders are cut first. A block is led by the root if it holds the
 * root, and otherwise by its first rank. The leaders of a group's blocks are children of the group's
 * leader. So one set of cuts serves every root, and every subtree is a run of positions. */
#pragma once

#include "core/topology.h"

/* One of the groups that a rank is in, and the blocks that it is cut into. */
struct tier {
    int blocks;
    int own;             /* the block with this rank */
    int depth;           /* 0 for the whole team */
    const int *bounds;   /* block b is the positions [bounds[b], bounds[b + 1]) */
    const int *opposite; /* a rank of each block: see slicing.h */
};

/* As one rank sees it. */
struct tree {
    int size;
    int position;
    const int *rank_at;
    const int *position_of;
    int height;       /* the most tiers that any rank has */
    int most_members; /* in this rank's family, for any root */
    int tiers;
    const struct tier *tier; /* from the smallest group to the whole team */
};

/* Without `seats`, positions are ranks and only the radix cuts. Free it with free(). NULL: no memory. */
struct tree *tree_create(int size, int rank, const struct seat *seats, int radix) PRIVATE_API(tree_create);

bool tree_keeps_rank_order(const struct tree *tree);

/* A rank's relatives for one root. The members are itself and its children, by position. */
struct family {
    int root;
    int parent;       /* a rank; -1 at the root */
    int parent_start; /* the first position of the parent's subtree */
    int members;
    int own;     /* this rank's index among them */
    int *ranks;  /* room for most_members */
    int *bounds; /* room for one more: member m stands for the positions [bounds[m], bounds[m + 1]) */
};

void tree_family(const struct tree *tree, int root, struct family *family) PRIVATE_API(tree_family);

/* The textbook k-nomial tree, in which ranks are counted from the root: the distance to the parent of
 * the rank at `distance` > 0 is its lowest non-zero digit. Returns that digit's weight. */
int64_t knomial_weight(int distance, int size, int radix);
