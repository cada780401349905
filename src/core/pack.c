/* Moving any byte range of a packed stream to or from the places that its type names. */
#include "core/kernels.h"
#include "core/type.h"

#include <stdalign.h>
#include <stdlib.h>

enum direction { PACK, UNPACK };

INLINE void move(char *memory, char *packed, size_t bytes, enum direction direction)
{
    copy_bytes(direction == PACK ? packed : memory, direction == PACK ? memory : packed, bytes);
}

/* Where evenly spaced runs lie. */
struct runs {
    char *first;
    ptrdiff_t stride;
};

/* With a constant `width`, each run takes one move, or two that overlap. A loop of one would take twice as long where
 * the linker happens to put it across two lines. */
INLINE void copy_runs_by(struct runs to, struct runs from, size_t run, size_t count, size_t width)
{
    if (run == width)
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            memcpy(to.first + i * to.stride, from.first + i * from.stride, width);
    else
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            copy_ends(to.first + i * to.stride, from.first + i * from.stride, run, width);
}

static void copy_runs(struct runs to, struct runs from, size_t run, size_t count)
{
#define WIDTH(log)                                                                                                     \
    case log:                                                                                                          \
        copy_runs_by(to, from, run, count, 1 << (log));                                                                \
        break
    switch (63 - __builtin_clzl(run)) {
        WIDTH(0);
        WIDTH(1);
        WIDTH(2);
        WIDTH(3);
        WIDTH(4);
        WIDTH(5);
        WIDTH(6);
    default:
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            memcpy(to.first + i * to.stride, from.first + i * from.stride, run);
    }
#undef WIDTH
}

INLINE void move_runs(struct runs memory, struct runs packed, size_t run, size_t count, enum direction direction)
{
    copy_runs(direction == PACK ? packed : memory, direction == PACK ? memory : packed, run, count);
}

/* ---- Many small elements, such as C structs. Moving one run of each at a time gives a loop a single size. ---- */

INLINE struct runs shifted(struct runs runs, ptrdiff_t distance)
{
    return (struct runs){displace(runs.first, distance), runs.stride};
}

static void move_columns(const corale_type *type, struct runs memory, struct runs packed, size_t count,
                         enum direction direction)
{
    if (type->solid) {
        move_runs(shifted(memory, type->low), packed, type->size, count, direction);
        return;
    }
    for (size_t i = 0; i < type->part_count; i++) {
        const struct part *part = &type->parts[i];
        struct spacing spacing = is_spaced(type, i) ? type->spacings[i] : (struct spacing){part[1].start - part->start};
        struct runs block = shifted(memory, part->offset);
        for (size_t at = part->start; at < part[1].start; at += spacing.run, block = shifted(block, spacing.stride)) {
            const corale_type *inner = spacing.inner;
            if (!inner)
                move_runs(block, shifted(packed, (ptrdiff_t)at), spacing.run, count, direction);
            else
                for (size_t element = 0; element * inner->size < spacing.run; element++)
                    move_columns(inner, shifted(block, (ptrdiff_t)element * inner->extent),
                                 shifted(packed, (ptrdiff_t)(at + element * inner->size)), count, direction);
        }
    }
}

/* Moves as many whole elements as `bytes` holds, and returns their number. That is 0 where it would not pay. */
INLINE size_t walk_records(const corale_type *type, struct runs memory, size_t bytes, char *packed,
                           enum direction direction)
{
    enum { MOST_RUNS = 32, FEWEST = 4, BATCH_BYTES = 4 * KIB };
    if (type->runs > MOST_RUNS || bytes / FEWEST < type->size)
        return 0;
    size_t count = bytes / type->size;
    size_t batch = max_size(BATCH_BYTES / max_size((size_t)labs(memory.stride), type->size), FEWEST);
    for (size_t done = 0; done < count; done += batch)
        move_columns(type, shifted(memory, (ptrdiff_t)done * memory.stride),
                     (struct runs){packed + done * type->size, (ptrdiff_t)type->size}, min_size(batch, count - done),
                     direction);
    return count;
}

/* ---- Any range, in order ---- */

static void walk(const corale_type *type, char *base, size_t offset, size_t bytes, char *packed,
                 enum direction direction);

static void walk_spaced(const struct spacing *spacing, char *first, size_t offset, size_t bytes, char *packed,
                        enum direction direction)
{
    size_t block = offset < spacing->run ? 0 : offset / spacing->run;
    offset -= block * spacing->run;
    while (bytes) {
        struct runs memory = {displace(first, (ptrdiff_t)block * spacing->stride), spacing->stride};
        size_t length = min_size(bytes, spacing->run - offset);
        const corale_type *inner = spacing->inner;
        size_t runs = 0;
        if (inner && inner->size == spacing->run && offset == 0)
            runs = walk_records(inner, memory, bytes, packed, direction);
        else if (!inner && offset == 0 && bytes > length)
            move_runs(memory, (struct runs){packed, (ptrdiff_t)length}, length, runs = bytes / length, direction);
        if (runs == 0 && inner)
            walk(inner, memory.first, offset, length, packed, direction);
        else if (runs == 0)
            move(memory.first + offset, packed, length, direction);
        runs = max_size(runs, 1);
        block += runs;
        packed += runs * length;
        bytes -= runs * length;
        offset = 0;
    }
}

static size_t part_holding(const struct part *parts, size_t count, size_t offset)
{
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        low += parts[low + half].start <= offset ? half : 0;
        count -= half;
    }
    return low;
}

/* Bytes [offset, end) of one element. */
INLINE void walk_element(const corale_type *type, char *element, size_t offset, size_t end, char *packed,
                         enum direction direction)
{
    const struct part *parts = type->parts;
    const struct spacing *spacings = type->spacings;
    for (size_t i = offset ? part_holding(parts, type->part_count, offset) : 0; offset < end; i++) {
        char *first = displace(element, parts[i].offset);
        size_t length = min_size(end, parts[i + 1].start) - offset;
        if (UNLIKELY(spacings) && spacings[i].run)
            walk_spaced(&spacings[i], first, offset - parts[i].start, length, packed, direction);
        else
            move(first + (offset - parts[i].start), packed, length, direction);
        offset += length;
        packed += length;
    }
}

static void walk(const corale_type *type, char *base, size_t offset, size_t bytes, char *packed,
                 enum direction direction)
{
    if (type->solid) {
        if (type->dense)
            move(displace(base, type->low + (ptrdiff_t)offset), packed, bytes, direction);
        else
            walk_spaced(&(struct spacing){type->size, type->extent}, displace(base, type->low), offset, bytes, packed,
                        direction);
        return;
    }
    size_t element = offset < type->size ? 0 : offset / type->size;
    offset -= element * type->size;
    for (size_t length = 0; bytes; bytes -= length, packed += length, offset = 0) {
        char *start = displace(base, (ptrdiff_t)element * type->extent);
        size_t count = offset ? 0 : walk_records(type, (struct runs){start, type->extent}, bytes, packed, direction);
        length = count ? count * type->size : min_size(bytes, type->size - offset);
        if (!count && direction == PACK) /* as a constant, it spares each run a choice */
            walk_element(type, start, offset, offset + length, packed, PACK);
        else if (!count)
            walk_element(type, start, offset, offset + length, packed, UNPACK);
        element += max_size(count, 1);
    }
}

static void walk_widened(const corale_type *halves, char *base, size_t offset, size_t bytes, char *packed,
                         enum direction direction)
{
    const struct half_kernels *convert = kernels_halves(kernels_chosen(), halves->basic);
    char narrow[2 * KIB];
    for (size_t done = 0; done < bytes; done += 2 * sizeof narrow) {
        size_t count = min_size(bytes - done, 2 * sizeof narrow) / sizeof(float);
        if (direction == UNPACK)
            convert->narrow(narrow, packed + done, count);
        walk(halves, base, (offset + done) / 2, 2 * count, narrow, direction);
        if (direction == PACK)
            convert->widen(packed + done, narrow, count);
    }
}

INLINE void transfer(const corale_type *type, char *base, size_t offset, size_t bytes, char *packed,
                     enum direction direction)
{
    if (type->halves)
        walk_widened(type->halves, base, offset, bytes, packed, direction);
    else if (type->solid && bytes && bytes == type->size && offset % bytes == 0) /* one element, as in small calls */
        move(displace(base, type->low + (ptrdiff_t)(offset / bytes) * type->extent), packed, bytes, direction);
    else if (bytes)
        walk(type, base, offset, bytes, packed, direction);
}

void type_pack(const corale_type *type, const void *base, size_t offset, size_t bytes, void *packed)
{
    transfer(type, (char *)base, offset, bytes, packed, PACK);
}

void type_unpack(const corale_type *type, void *base, size_t offset, size_t bytes, const void *packed)
{
    transfer(type, base, offset, bytes, (char *)packed, UNPACK);
}

void block_read_to_far(struct block from, size_t offset, size_t bytes, char *to)
{
    alignas(LINE) char packed[8 * KIB];
    for (size_t done = 0; done < bytes; done += sizeof packed) {
        size_t length = min_size(bytes - done, sizeof packed);
        block_read(&from, offset + done, length, packed);
        if (uses_strings())
            string_move(to + done, packed, length);
        else
            copy_loops->past_cache(to + done, packed, length, false);
    }
}

void block_convert(struct block to, struct block from, size_t offset, size_t bytes)
{
    if (!to.type) {
        block_read(&from, offset, bytes, displace(to.base, (ptrdiff_t)offset));
        return;
    }
    char packed[8 * KIB];
    for (size_t done = 0; done < bytes; done += sizeof packed) {
        size_t length = min_size(bytes - done, sizeof packed);
        block_read(&from, offset + done, length, packed);
        block_write(&to, offset + done, length, packed);
    }
}
