#include "support/layout.h"

#include "support/random.h"
#include "support/require.h"

#include <stdlib.h>

struct layout layout_plain(corale_basic basic)
{
    const corale_type *type = corale_basic_type(basic);
    ptrdiff_t extent = corale_type_extent(type);
    return (struct layout){type, NULL, 1, corale_type_size(type), .stride = extent, .extent = extent};
}

struct layout layout_random(uint64_t *random, corale_basic basic, size_t cells)
{
    struct layout layout = layout_plain(basic);
    ptrdiff_t unit = layout.extent;
    layout.cells = cells;
    layout.stride = one_in(random, 2) ? unit : one_in(random, 3) ? -unit : 2 * unit;
    layout.first = one_in(random, 2) ? 0 : ((ptrdiff_t)below(random, 7) - 3) * unit;
    layout.turn = one_in(random, 3) ? below(random, cells) : 0;
    layout.extent = labs(layout.stride) * (ptrdiff_t)cells + (one_in(random, 3) ? unit : 0);
    if (one_in(random, 8))
        layout.extent = -layout.extent;
    corale_field fields[] = {
        {layout.type, 1, layout_place(&layout, 0), cells - layout.turn, layout.stride},
        {layout.type, 1, layout.first, layout.turn, layout.stride},
    };
    REQUIRE_OK(corale_type_create(fields, 2, layout.extent, &layout.made));
    layout.type = layout.made;
    return layout;
}

size_t layout_reach(const struct layout *layout)
{
    return (size_t)(labs(layout->first) + labs(layout->stride) * (ptrdiff_t)layout->cells);
}
