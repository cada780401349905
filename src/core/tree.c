#include "core/tree.h"

#include "core/algorithms/slicing.h"
#include "core/settings.h"

#include <stdlib.h>
#include <string.h>

struct cutter {
    const struct seat *seats;
    const int *rank_at;
    int position;
    int radix;
    int height;
    int tiers;
    int blocks;        /* of those tiers */
    struct tier *tier; /* NULL while only counting */
    int *bounds, *opposite;
};

static int by_seat(const void *left, const void *right, void *seats)
{
    int a = *(const int *)left;
    int b = *(const int *)right;
    for (int level = 0; level < LEVELS; level++) {
        int32_t x = ((const struct seat *)seats)[a].in[level];
        int32_t y = ((const struct seat *)seats)[b].in[level];
        if (x != y)
            return x < y ? -1 : 1;
    }
    return a - b;
}

/* A unit is a run of positions in one object of `level`; below the last level, a single rank. */
static bool starts_unit(const struct cutter *cutter, int level, int position)
{
    return level == LEVELS ||
           cutter->seats[cutter->rank_at[position]].in[level] != cutter->seats[cutter->rank_at[position - 1]].in[level];
}

static void cut(struct cutter *cutter, int start, int end, int level, int depth)
{
    if (end - start == 1) {
        cutter->height = depth > cutter->height ? depth : cutter->height;
        return;
    }
    int units = 1;
    for (int position = start + 1; position < end; position++)
        units += starts_unit(cutter, level, position);
    if (units == 1) {
        cut(cutter, start, end, level + 1, depth);
        return;
    }
    int units_per_block = 1;
    while ((int64_t)units_per_block * cutter->radix < units)
        units_per_block *= cutter->radix;

    int bounds[MAX_RADIX + 1] = {start};
    struct tier tier = {.blocks = 1, .depth = depth};
    for (int position = start + 1, unit = 0; position < end; position++)
        if (starts_unit(cutter, level, position) && ++unit % units_per_block == 0) {
            tier.own += position <= cutter->position;
            bounds[tier.blocks++] = position;
        }
    bounds[tier.blocks] = end;
    for (int block = 0; block < tier.blocks; block++)
        if (!cutter->tier || block == tier.own) /* the others matter only for the height */
            cut(cutter, bounds[block], bounds[block + 1], level, depth + 1);

    if (cutter->position < start || cutter->position >= end)
        return;
    if (cutter->tier) {
        tier.bounds =
            memcpy(cutter->bounds + cutter->blocks + cutter->tiers, bounds, (size_t)(tier.blocks + 1) * sizeof(int));
        tier.opposite = cutter->opposite + cutter->blocks;
        for (int block = 0; block < tier.blocks; block++)
            cutter->opposite[cutter->blocks + block] = cutter->rank_at[source_opposite(&tier, block, cutter->position)];
        cutter->tier[cutter->tiers] = tier;
    }
    cutter->tiers++;
    cutter->blocks += tier.blocks;
}

struct tree *tree_create(int size, int rank, const struct seat *seats, int radix)
{
    int *rank_at = calloc((size_t)size, sizeof *rank_at);
    if (!rank_at)
        return NULL;
    for (int position = 0; position < size; position++)
        rank_at[position] = position;
    if (seats)
        qsort_r(rank_at, (size_t)size, sizeof *rank_at, by_seat, (void *)seats);
    struct cutter counted = {.seats = seats, .rank_at = rank_at, .radix = radix};
    while (counted.position < size - 1 && rank_at[counted.position] != rank)
        counted.position++;
    struct cutter filled = counted;
    int first_level = seats ? 0 : LEVELS;
    cut(&counted, 0, size, first_level, 0);

    struct tree *tree = malloc(sizeof *tree + (size_t)counted.tiers * sizeof(struct tier) +
                               (2 * ((size_t)size + (size_t)counted.blocks) + (size_t)counted.tiers) * sizeof(int));
    if (tree) {
        filled.tier = (struct tier *)(tree + 1);
        int *order = memcpy(filled.tier + counted.tiers, rank_at, (size_t)size * sizeof *rank_at);
        int *position_of = order + size;
        for (int position = 0; position < size; position++)
            position_of[order[position]] = position;
        filled.opposite = position_of + size;
        filled.bounds = filled.opposite + counted.blocks;
        cut(&filled, 0, size, first_level, 0);
        *tree = (struct tree){.size = size,
                              .position = filled.position,
                              .rank_at = order,
                              .position_of = position_of,
                              .height = counted.height,
                              .most_members = 1 + filled.blocks - filled.tiers,
                              .tiers = filled.tiers,
                              .tier = filled.tier};
    }
    free(rank_at);
    return tree;
}

bool tree_keeps_rank_order(const struct tree *tree)
{
    for (int position = 0; position < tree->size; position++)
        if (tree->rank_at[position] != position)
            return false;
    return true;
}

INLINE int leader_of(int start, int end, int root)
{
    return root >= start && root < end ? root : start;
}

INLINE int group_leader(const struct tier *tier, int root)
{
    return leader_of(tier->bounds[0], tier->bounds[tier->blocks], root);
}

/* The first tier from `tier` up whose group `position` does not lead. */
INLINE int first_unled(const struct tree *tree, int tier, int position, int root)
{
    while (tier < tree->tiers && group_leader(&tree->tier[tier], root) == position)
        tier++;
    return tier;
}

INLINE int add_children(const struct tree *tree, const int *bounds, int count, int root, struct family *family,
                        int members)
{
    for (int block = 0; block < count; block++, members++) {
        family->ranks[members] = tree->rank_at[leader_of(bounds[block], bounds[block + 1], root)];
        family->bounds[members + 1] = bounds[block + 1];
    }
    return members;
}

void tree_family(const struct tree *tree, int root, struct family *family)
{
    int self = tree->position;
    int root_at = tree->position_of[root];
    int led = first_unled(tree, 0, self, root_at);
    family->root = root;
    family->parent = -1;
    if (led < tree->tiers) {
        int parent = group_leader(&tree->tier[led], root_at);
        family->parent = tree->rank_at[parent];
        family->parent_start = tree->tier[first_unled(tree, led + 1, parent, root_at) - 1].bounds[0];
    }

    int members = 0;
    family->bounds[0] = led ? tree->tier[led - 1].bounds[0] : self;
    for (int t = led - 1; t >= 0; t--)
        members = add_children(tree, tree->tier[t].bounds, tree->tier[t].own, root_at, family, members);
    family->own = members;
    family->ranks[members++] = tree->rank_at[self];
    family->bounds[members] = self + 1;
    for (const struct tier *tier = tree->tier; tier < tree->tier + led; tier++)
        members =
            add_children(tree, tier->bounds + tier->own + 1, tier->blocks - tier->own - 1, root_at, family, members);
    family->members = members;
}

int64_t knomial_weight(int distance, int size, int radix)
{
    int64_t weight = 1;
    while (weight < size && distance % (weight * radix) == 0)
        weight *= radix;
    return weight;
}
