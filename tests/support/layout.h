/* A random type made of cells, together with a model of where each cell lies. */
#pragma once

#include <corale.h>

#include <stdint.h>

struct layout {
    const corale_type *type;
    corale_type *made; /* NULL for a basic type */
    size_t cells;      /* in one element */
    size_t cell_bytes;
    ptrdiff_t first;  /* where the element's cell 0 lies */
    ptrdiff_t stride; /* from one cell to the next */
    size_t turn;      /* cell i takes the place of cell (i + turn) % cells */
    ptrdiff_t extent;
};

struct layout layout_plain(corale_basic basic);
/* Dense, with gaps, backwards, shifted or out of order. Free `made` afterwards. */
struct layout layout_random(uint64_t *random, corale_basic basic, size_t cells);

/* Of a cell of the packed stream, from the buffer's address. */
static inline ptrdiff_t layout_place(const struct layout *layout, size_t index)
{
    if (layout->cells == 1)
        return layout->first + (ptrdiff_t)index * layout->extent;
    return layout->first + (ptrdiff_t)(index / layout->cells) * layout->extent +
           (ptrdiff_t)((index + layout->turn) % layout->cells) * layout->stride;
}

/* No cell lies further than this from its element's address. */
size_t layout_reach(const struct layout *layout);
