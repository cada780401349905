/* Moving any byte range of a packed stream to or from the places that its type names. */
#include "core/kernels.h"
#include "core/type.h"

enum direction { PACK, UNPACK };

INLINE void move(char *memory, char *packed, size_t bytes, enum direction direction)
{
    if (direction == PACK)
        memcpy(packed, memory, bytes);
    else
        memcpy(memory, packed, bytes);
}

INLINE void move_short(char *memory, char *packed, size_t bytes, enum direction direction)
{
    copy_bytes(direction == PACK ? packed : memory, direction == PACK ? memory : packed, bytes);
}

/* With a constant `run`, each move is an instruction or two. */
INLINE void move_runs(char *memory, ptrdiff_t stride, size_t run, size_t count, char *packed, enum direction direction)
{
    if (direction == PACK)
        for (size_t i = 0; i < count; i++)
            move(memory + (ptrdiff_t)i * stride, packed + i * run, run, PACK);
    else
        for (size_t i = 0; i < count; i++)
            move(memory + (ptrdiff_t)i * stride, packed + i * run, run, UNPACK);
}

static void move_whole_runs(char *memory, ptrdiff_t stride, size_t run, size_t count, char *packed,
                            enum direction direction)
{
#define RUN_OF(bytes)                                                                                                  \
    case bytes:                                                                                                        \
        move_runs(memory, stride, bytes, count, packed, direction);                                                    \
        break
    switch (run) {
        RUN_OF(1);
        RUN_OF(2);
        RUN_OF(4);
        RUN_OF(8);
        RUN_OF(12);
        RUN_OF(16);
        RUN_OF(24);
        RUN_OF(32);
    default:
        move_runs(memory, stride, run, count, packed, direction);
    }
#undef RUN_OF
}

static void walk(const corale_type *type, char *base, size_t offset, size_t bytes, char *packed,
                 enum direction direction);

static void walk_part(const struct part *part, char *element, size_t offset, size_t bytes, char *packed,
                      enum direction direction)
{
    size_t block = offset < part->run ? 0 : offset / part->run;
    offset -= block * part->run;
    while (bytes) {
        char *memory = displace(element, part->offset + (ptrdiff_t)block * part->stride);
        size_t length = min_size(bytes, part->run - offset);
        size_t runs = 1;
        if (part->inner) {
            walk(part->inner, memory, offset, length, packed, direction);
        } else if (length < part->run) {
            move(memory + offset, packed, length, direction);
        } else {
            runs = bytes == length ? 1 : bytes / length;
            move_whole_runs(memory, part->stride, length, runs, packed, direction);
        }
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

/* Whole elements of a type whose parts are single runs, as in a C struct. False for any other type. */
static bool walk_records(const corale_type *type, char *base, size_t count, char *packed, enum direction direction)
{
    const struct part *parts = type->parts;
    for (size_t i = 0; i < type->part_count; i++)
        if (parts[i].inner || parts[i].blocks > 1)
            return false;
    for (size_t element = 0; element < count; element++, base = displace(base, type->extent))
        for (const struct part *part = parts; part < parts + type->part_count; packed += part++->run)
            move_short(displace(base, part->offset), packed, part->run, direction);
    return true;
}

static void walk(const corale_type *type, char *base, size_t offset, size_t bytes, char *packed,
                 enum direction direction)
{
    if (type->solid) {
        struct part elements = {.offset = type->low, .stride = type->extent, .run = type->size};
        if (type->dense)
            move(displace(base, type->low + (ptrdiff_t)offset), packed, bytes, direction);
        else
            walk_part(&elements, base, offset, bytes, packed, direction);
        return;
    }
    const struct part *parts = type->parts;
    size_t element = offset < type->size ? 0 : offset / type->size;
    offset -= element * type->size;
    size_t index = part_holding(parts, type->part_count, offset);
    while (bytes) {
        char *start = displace(base, (ptrdiff_t)element * type->extent);
        size_t length = offset == 0 && bytes >= type->size ? bytes - bytes % type->size : 0;
        if (length && walk_records(type, start, length / type->size, packed, direction)) {
            element += length / type->size;
        } else {
            const struct part *part = &parts[index];
            length = min_size(bytes, part->start + part->blocks * part->run - offset);
            walk_part(part, start, offset - part->start, length, packed, direction);
            offset += length;
            if (++index == type->part_count) {
                index = offset = 0;
                element++;
            }
        }
        packed += length;
        bytes -= length;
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
        move_short(displace(base, type->low + (ptrdiff_t)(offset / bytes) * type->extent), packed, bytes, direction);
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
