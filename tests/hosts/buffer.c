#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 64, GAP = 0xa5 };

static const struct layout *layout_of(const struct buffer *buffer, int block)
{
    return &buffer->layouts[buffer->types > 1 ? block : 0];
}

static size_t count_of(const struct buffer *buffer, int block)
{
    return (size_t)buffer->arguments.counts[block];
}

static void draw_types(struct buffer *buffer, const struct shape *shape)
{
    uint64_t random = shape->type_seed;
    for (int i = 0; i < buffer->types; i++) {
        int divisor = 1 + draw(&random, 4);
        int units = shape->granule % divisor ? 1 : shape->granule / divisor;
        buffer->layouts[i] = shape->granule ? layout_draw(&random, shape->unit, units) : layout_copy(shape->unit);
    }
}

/* Leaves in `starts` each block's distance from the base, and returns the lowest distance of any byte. */
static ptrdiff_t place_blocks(struct buffer *buffer, const struct shape *shape, uint64_t *random)
{
    struct side_arguments *arguments = &buffer->arguments;
    int order[shape->ranks];
    shuffle(random, order, shape->blocks);
    ptrdiff_t next = shape->scattered ? -draw(random, 8) : 0;
    ptrdiff_t low = 0;
    ptrdiff_t high = 0;
    for (int i = 0; i < shape->blocks; i++) {
        int block = shape->scattered ? order[i] : i;
        const struct layout *layout = layout_of(buffer, block);
        ptrdiff_t count = (ptrdiff_t)(shape->units[block] * shape->unit->size / layout->size);
        ptrdiff_t reach = count ? (count - 1) * layout->extent : 0;
        ptrdiff_t first = layout->low + (reach < 0 ? reach : 0);
        ptrdiff_t end = layout->high + (reach > 0 ? reach : 0);
        ptrdiff_t offset = shape->typed ? next - first : next;
        ptrdiff_t start = buffer->starts[block] = shape->typed ? offset : offset * layout->extent;
        next += (shape->typed ? end - first : count) + (shape->scattered ? draw(random, 3) : 0);
        low = start + first < low ? start + first : low;
        high = start + end > high ? start + end : high;
        arguments->types[block] = layout->handle;
        arguments->large_counts[block] = arguments->counts[block] = (int)count;
        arguments->large_offsets[block] = arguments->offsets[block] = (int)offset;
    }
    buffer->bytes = (size_t)(high - low);
    return low;
}

void buffer_create(struct buffer *buffer, const struct shape *shape)
{
    size_t ranks = (size_t)shape->ranks;
    *buffer = (struct buffer){
        .arguments = {NULL, allocate(ranks, sizeof(MPI_Datatype)), allocate(ranks, sizeof(int)),
                      allocate(ranks, sizeof(int)), allocate(ranks, sizeof(MPI_Count)),
                      allocate(ranks, sizeof(MPI_Aint))},
        .blocks = shape->blocks,
        .types = shape->typed || shape->blocks == 0 ? shape->blocks : 1,
        .layouts = allocate(ranks, sizeof(struct layout)),
        .starts = allocate(ranks, sizeof(ptrdiff_t)),
    };
    for (size_t rank = 0; rank < ranks; rank++)
        buffer->arguments.types[rank] = MPI_DATATYPE_NULL;
    if (shape->blocks == 0)
        return;
    uint64_t random = shape->place_seed;
    draw_types(buffer, shape);
    ptrdiff_t origin = (GUARD - place_blocks(buffer, shape, &random) + 7) / 8 * 8 + 8L * draw(&random, 8);
    buffer->bytes += 4 * (size_t)GUARD;
    buffer->from_mpi = draw(&random, 3) == 0;
    if (buffer->from_mpi)
        CHECK(MPI_Alloc_mem((MPI_Aint)buffer->bytes, MPI_INFO_NULL, &buffer->memory) == MPI_SUCCESS);
    else
        buffer->memory = allocate(buffer->bytes, 1);
    buffer->expected = allocate(buffer->bytes, 1);
    memset(buffer->memory, GAP, buffer->bytes);
    memset(buffer->expected, GAP, buffer->bytes);
    buffer->arguments.base = buffer->memory + origin;
    for (int block = 0; block < shape->blocks; block++)
        buffer->starts[block] += origin;
}

void buffer_free(struct buffer *buffer)
{
    for (int i = 0; i < buffer->types; i++)
        layout_free(&buffer->layouts[i]);
    if (buffer->from_mpi)
        MPI_Free_mem(buffer->memory);
    else
        free(buffer->memory);
    struct side_arguments *a = &buffer->arguments;
    void *arrays[] = {a->types,         a->counts,       a->offsets,     a->large_counts,
                      a->large_offsets, buffer->layouts, buffer->starts, buffer->expected};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

void buffer_write(struct buffer *buffer, int block, const uint8_t *packed)
{
    layout_unpack(layout_of(buffer, block), buffer->memory + buffer->starts[block], count_of(buffer, block), packed);
    buffer_expect(buffer, block, packed);
}

void buffer_expect(struct buffer *buffer, int block, const uint8_t *packed)
{
    layout_unpack(layout_of(buffer, block), buffer->expected + buffer->starts[block], count_of(buffer, block), packed);
}

void buffer_expect_at_start(struct buffer *buffer, size_t bytes, const uint8_t *packed)
{
    layout_unpack(buffer->layouts, buffer->expected + buffer->starts[0], bytes / buffer->layouts->size, packed);
}

void buffer_expect_any_data(struct buffer *buffer)
{
    for (int block = 0; block < buffer->blocks; block++) {
        const struct layout *layout = layout_of(buffer, block);
        uint8_t *packed = allocate(count_of(buffer, block), layout->size);
        layout_pack(layout, buffer->memory + buffer->starts[block], count_of(buffer, block), packed);
        buffer_expect(buffer, block, packed);
        free(packed);
    }
}

bool buffer_is_as_expected(const struct buffer *buffer)
{
    if (buffer->bytes == 0 || memcmp(buffer->memory, buffer->expected, buffer->bytes) == 0)
        return true;
    size_t i = 0;
    while (buffer->memory[i] == buffer->expected[i])
        i++;
    fprintf(stderr, "byte %td from the base is %#x, not %#x\n", buffer->memory + i - (uint8_t *)buffer->arguments.base,
            buffer->memory[i], buffer->expected[i]);
    return false;
}
