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
