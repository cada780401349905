/* Making types. */
#include "core/type.h"

#include "shmem/error.h"

#include <stdlib.h>

/* Widens [*low, *high) to cover `count` copies of it, `step` apart. */
static bool repeat_range(ptrdiff_t *low, ptrdiff_t *high, size_t count, ptrdiff_t step)
{
    ptrdiff_t reach = 0;
    return !__builtin_mul_overflow(count - 1, step, &reach) &&
           !__builtin_add_overflow(reach < 0 ? *low : *high, reach, reach < 0 ? low : high);
}

static bool is_counted(const corale_type *type)
{
    return type && atomic_load_explicit(&type->users, memory_order_relaxed);
}

/* Adds a field's bytes, which are `run` in each block, to the size and the bounds. False if those overflow. */
INLINE bool enlarge(corale_type *type, const corale_field *field, size_t *run)
{
    const corale_type *inner = field->type;
    size_t bytes = 0;
    ptrdiff_t low = 0;
    ptrdiff_t high = 0;
    if (__builtin_mul_overflow(field->count, inner->size, run) || __builtin_mul_overflow(*run, field->blocks, &bytes) ||
        bytes > PTRDIFF_MAX - type->size || __builtin_add_overflow(field->offset, inner->low, &low) ||
        __builtin_add_overflow(field->offset, inner->high, &high) ||
        !repeat_range(&low, &high, field->count, inner->extent) ||
        !repeat_range(&low, &high, field->blocks, field->stride))
        return false;
    bool first = type->size == 0;
    type->size += bytes;
    type->low = first || low < type->low ? low : type->low;
    type->high = first || high > type->high ? high : type->high;
    type->basic = first || type->basic == inner->basic ? inner->basic : BASIC_MIXED;
    return true;
}

/* ---- Appending parts. These return false for want of memory. ---- */

/* Every type that is made starts in a struct type_storage. Only a counted one may outgrow it. */
INLINE bool has_outgrown_storage(const corale_type *type)
{
    return type->part_room > FEW_FIELDS;
}

static void free_parts(const corale_type *type)
{
    if (!has_outgrown_storage(type))
        return;
    free(type->parts);
    free(type->spacings);
}

static bool make_room(corale_type *type, size_t room)
{
    struct part *parts = reallocarray(NULL, room + 1, sizeof *parts);
    struct spacing *spacings = parts && type->spacings ? reallocarray(NULL, room, sizeof *spacings) : NULL;
    if (!parts || (type->spacings && !spacings)) {
        free(parts);
        return false;
    }
    memcpy(parts, type->parts, (type->part_count + 1) * sizeof *parts);
    if (spacings)
        memcpy(spacings, type->spacings, type->part_count * sizeof *spacings);
    free_parts(type);
    type->parts = parts;
    type->spacings = spacings;
    type->part_room = room;
    return true;
}

static bool start_spacings(corale_type *type)
{
    struct type_storage *storage = (struct type_storage *)type;
    type->spacings = has_outgrown_storage(type) ? calloc(type->part_room, sizeof *type->spacings)
                                                : memset(storage->spacings, 0, sizeof storage->spacings);
    return type->spacings != NULL;
}

INLINE bool append_part(corale_type *type, ptrdiff_t offset, size_t bytes, size_t runs, struct spacing spacing)
{
    size_t index = type->part_count;
    if ((index == type->part_room && !make_room(type, 2 * index)) ||
        (spacing.run && !type->spacings && !start_spacings(type)))
        return false;
    if (type->spacings)
        type->spacings[index] = spacing;
    type_retain(spacing.inner);
    type->parts[index].offset = offset;
    type->parts[index + 1].start = type->parts[index].start + bytes;
    type->part_count++;
    type->runs += runs;
    return true;
}

/* It joins the run before it, if that is adjacent. */
INLINE bool append_run(corale_type *type, ptrdiff_t offset, size_t bytes)
{
    struct part *end = &type->parts[type->part_count];
    if (!type->part_count || is_spaced(type, type->part_count - 1) ||
        end[-1].offset + (ptrdiff_t)(end->start - end[-1].start) != offset)
        return append_part(type, offset, bytes, 1, (struct spacing){0});
    end->start += bytes;
    return true;
}

static bool append_parts_of(corale_type *type, const corale_type *inner, ptrdiff_t offset)
{
    for (const struct part *part = inner->parts; part < inner->parts + inner->part_count; part++)
        if (!append_run(type, offset + part->offset, part[1].start - part->start))
            return false;
    return true;
}

/* Of `count` elements of a type without spacings. */
static bool append_runs(corale_type *type, const corale_type *inner, ptrdiff_t offset, size_t count)
{
    if (inner->dense)
        return append_run(type, offset + inner->low, count * inner->size);
    for (size_t element = 0; element < count; element++) {
        ptrdiff_t start = offset + (ptrdiff_t)element * inner->extent;
        if (inner->solid ? !append_run(type, start + inner->low, inner->size) : !append_parts_of(type, inner, start))
            return false;
    }
    return true;
}

/* A field of a few runs is listed run by run, which spares packing a level of nesting. */
INLINE bool append_field(corale_type *type, const corale_field *field, size_t run)
{
    enum { FEW_RUNS = 8 };
    const corale_type *inner = field->type;
    bool solid_blocks = inner->dense || (inner->solid && field->count == 1);
    if (solid_blocks && (field->blocks == 1 || field->stride == (ptrdiff_t)run))
        return append_run(type, field->offset + inner->low, field->blocks * run);
    size_t runs = field->blocks * (solid_blocks ? 1 : field->count * inner->runs);
    if (runs > FEW_RUNS || inner->spacings || !is_counted(type))
        return append_part(type, field->offset + (solid_blocks ? inner->low : 0), field->blocks * run, runs,
                           (struct spacing){run, field->stride, solid_blocks ? NULL : inner});
    for (size_t block = 0; block < field->blocks; block++)
        if (!append_runs(type, inner, field->offset + (ptrdiff_t)block * field->stride, field->count))
            return false;
    return true;
}

/* ---- A type's life ---- */

corale_type *type_open(struct type_storage *storage, size_t fields, ptrdiff_t extent)
{
    bool counted = !storage || fields > FEW_FIELDS;
    if (!counted || (storage = malloc(sizeof *storage))) {
        storage->type = (corale_type){.extent = extent,
                                      .solid = true,
                                      .dense = true,
                                      .basic = BASIC_MIXED,
                                      .users = counted,
                                      .part_room = FEW_FIELDS,
                                      .parts = storage->parts};
        storage->parts->start = 0;
        if (fields <= FEW_FIELDS || make_room(&storage->type, fields))
            return &storage->type;
        free(storage);
    }
    error_set("out of memory");
    return NULL;
}

corale_status type_add(corale_type *type, const corale_field *field)
{
    size_t run = 0;
    if (!field->count || !field->blocks || !field->type->size)
        return CORALE_OK;
    if (!enlarge(type, field, &run))
        return FAIL(CORALE_ERR_ARGUMENT, "the type does not fit in the address space");
    if (!append_field(type, field, run))
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    type->solid = type->runs == 1 && !type->spacings;
    type->dense = type->solid && type->extent == (ptrdiff_t)type->size;
    return CORALE_OK;
}

corale_status type_make(struct type_storage *storage, const corale_field *fields, size_t count, ptrdiff_t extent,
                        corale_type **type)
{
    corale_type *made = type_open(storage, count, extent);
    corale_status status = made ? CORALE_OK : CORALE_ERR_RESOURCE;
    for (size_t i = 0; status == CORALE_OK && i < count; i++)
        status = type_add(made, &fields[i]);
    if (status != CORALE_OK)
        type_release(made);
    *type = status == CORALE_OK ? made : NULL;
    return status;
}

void type_init_widened(corale_type *type, const corale_type *halves)
{
    *type = (corale_type){
        .size = 2 * halves->size, .extent = halves->extent, .basic = CORALE_BASIC_FLOAT, .halves = halves};
}

corale_status corale_type_create(const corale_field *fields, size_t count, ptrdiff_t extent, corale_type **type)
{
    if (!type || (count && !fields))
        return FAIL(CORALE_ERR_ARGUMENT, "corale_type_create: `%s` is NULL", type ? "fields" : "type");
    for (size_t i = 0; i < count; i++)
        if (!fields[i].type)
            return FAIL(CORALE_ERR_ARGUMENT, "corale_type_create: field %zu has no type", i);
    corale_status status = type_make(NULL, fields, count, extent, type);
    return status == CORALE_OK ? status : FAIL(status, "corale_type_create: %s", corale_error());
}

void type_retain(const corale_type *type)
{
    if (is_counted(type))
        ((corale_type *)type)->users++;
}

void type_release(const corale_type *type)
{
    if (!is_counted(type) || --((corale_type *)type)->users > 0)
        return;
    for (size_t i = 0; type->spacings && i < type->part_count; i++)
        type_release(type->spacings[i].inner);
    free_parts(type);
    free((corale_type *)type);
}

void corale_type_free(corale_type *type)
{
    type_release(type);
}

size_t corale_type_size(const corale_type *type)
{
    return type ? type->size : 0;
}

ptrdiff_t corale_type_extent(const corale_type *type)
{
    return type ? type->extent : 0;
}
