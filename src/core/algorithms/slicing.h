/* How a set of ranks holds a segment: cut evenly among its members, in position order. Pure arithmetic. */
#pragma once

#include "core/tree.h"

struct range {
    size_t start, end;
};

/* Ranks at the positions [first, first + count). */
struct holders {
    int first, count;
};

/* Slices are made of grains: whole elements, and whole lines where the elements allow. */
struct slicing {
    uint32_t length, grain, grains;
};

INLINE struct holders block_in(const struct tier *tier, int block)
{
    return (struct holders){tier->bounds[block], tier->bounds[block + 1] - tier->bounds[block]};
}

INLINE struct holders group_of(const struct tier *tier)
{
    return (struct holders){tier->bounds[0], tier->bounds[tier->blocks] - tier->bounds[0]};
}

INLINE struct range slice_of(struct slicing cut, struct holders holders, int position)
{
    if (holders.count == 1)
        return (struct range){0, cut.length};
    size_t before = cut.grains * (size_t)(position - holders.first);
    return (struct range){min_size(cut.length, before / (size_t)holders.count * cut.grain),
                          min_size(cut.length, (before + cut.grains) / (size_t)holders.count * cut.grain)};
}

INLINE int holder_of(struct slicing cut, struct holders holders, size_t offset)
{
    if (holders.count == 1)
        return holders.first;
    return holders.first + (int)(((offset / cut.grain + 1) * (size_t)holders.count - 1) / cut.grains);
}

/* ---- Ranks opposite each other: the members of one block, cut up among those of another like a segment ---- */

INLINE struct slicing in_grains(int count)
{
    return (struct slicing){(uint32_t)count, 1, (uint32_t)count};
}

/* The position in `block` that `position` of the tier's own block reads from. */
INLINE int source_opposite(const struct tier *tier, int block, int position)
{
    struct holders own = block_in(tier, tier->own);
    return holder_of(in_grains(own.count), block_in(tier, block), (size_t)(position - own.first));
}

/* And those that read from it. */
INLINE struct holders readers_opposite(const struct tier *tier, int block, int position)
{
    struct holders other = block_in(tier, block);
    struct range members = slice_of(in_grains(other.count), block_in(tier, tier->own), position);
    return (struct holders){other.first + (int)members.start, (int)(members.end - members.start)};
}
