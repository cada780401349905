#include "lasting.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* Chained, so that a leak checker sees that they are kept on purpose. */
struct block {
    struct block *previous;
    max_align_t items[];
};

static struct block *volatile latest;

void *lasting(size_t count, size_t size)
{
    struct block *block = calloc(1, sizeof *block + count * size);
    if (!block)
        cli_fail("out of memory");
    block->previous = latest;
    latest = block;
    return block->items;
}

void *lasting_grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    void *grown = lasting(count ? 2 * count : 1, size);
    return count ? memcpy(grown, array, count * size) : grown;
}
