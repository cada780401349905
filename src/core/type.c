/* Making types. */
#include "core/type.h"

#include "shmem/error.h"

#include <corale_lab.h>

#include <stdalign.h>
#include <stdlib.h>

#define SCALAR(id, bytes)                                                                                              \
    [id] = {.size = (bytes),                                                                                           \
            .extent = (bytes),                                                                                         \
            .high = (bytes),                                                                                           \
            .solid = true,                                                                                             \
            .dense = true,                                                                                             \
            .plain = (id) != CORALE_BASIC_FP16 && (id) != CORALE_BASIC_BF16,                                           \
            .basic = (id)}

/* A value and, right after it, an int. What follows is padding, which the program may use. */
#define PAIR(id, value)                                                                                                \
    [id] = {.size = sizeof(value) + 4,                                                                                 \
            .extent = (sizeof(value) + 4 + alignof(value) - 1) / alignof(value) * alignof(value),                      \
            .high = sizeof(value) + 4,                                                                                 \
            .solid = true,                                                                                             \
            .dense = alignof(value) == 4,                                                                              \
            .plain = alignof(value) == 4,                                                                              \
            .basic = (id)}

static const struct part short_and_int[] = {{.blocks = 1, .run = 2}, {.offset = 4, .blocks = 1, .run = 4, .start = 2}};

const corale_type basic_types[CORALE_BASICS] = {
    SCALAR(CORALE_BASIC_INT8, 1),
    SCALAR(CORALE_BASIC_INT16, 2),
    SCALAR(CORALE_BASIC_INT32, 4),
    SCALAR(CORALE_BASIC_INT64, 8),
    SCALAR(CORALE_BASIC_INT128, 16),
    SCALAR(CORALE_BASIC_UINT8, 1),
    SCALAR(CORALE_BASIC_UINT16, 2),
    SCALAR(CORALE_BASIC_UINT32, 4),
    SCALAR(CORALE_BASIC_UINT64, 8),
    SCALAR(CORALE_BASIC_FP16, 2),
    SCALAR(CORALE_BASIC_BF16, 2),
    SCALAR(CORALE_BASIC_FLOAT, 4),
    SCALAR(CORALE_BASIC_DOUBLE, 8),
    SCALAR(CORALE_BASIC_LONG_DOUBLE, sizeof(long double)),
    SCALAR(CORALE_BASIC_FLOAT128, 16),
    SCALAR(CORALE_BASIC_FLOAT_COMPLEX, 8),
    SCALAR(CORALE_BASIC_DOUBLE_COMPLEX, 16),
    SCALAR(CORALE_BASIC_LONG_DOUBLE_COMPLEX, 2 * sizeof(long double)),
    SCALAR(CORALE_BASIC_FLOAT128_COMPLEX, 32),
    [CORALE_BASIC_INT16_INT] =
        {.size = 6, .extent = 8, .high = 8, .basic = CORALE_BASIC_INT16_INT, .part_count = 2, .parts = short_and_int},
    PAIR(CORALE_BASIC_INT32_INT, int32_t),
    PAIR(CORALE_BASIC_INT64_INT, int64_t),
    PAIR(CORALE_BASIC_FLOAT_INT, float),
    PAIR(CORALE_BASIC_DOUBLE_INT, double),
    PAIR(CORALE_BASIC_LONG_DOUBLE_INT, long double),
    SCALAR(CORALE_BASIC_FLOAT_FLOAT, 8),
    SCALAR(CORALE_BASIC_DOUBLE_DOUBLE, 16),
};

const corale_type *corale_basic_type(corale_basic basic)
{
    return (size_t)basic < CORALE_BASICS ? &basic_types[basic] : NULL;
}

const char *corale_basic_name(corale_basic basic)
{
    static const char *const names[CORALE_BASICS] = {
        [CORALE_BASIC_INT8] = "int8",
        [CORALE_BASIC_INT16] = "int16",
        [CORALE_BASIC_INT32] = "int32",
        [CORALE_BASIC_INT64] = "int64",
        [CORALE_BASIC_INT128] = "int128",
        [CORALE_BASIC_UINT8] = "uint8",
        [CORALE_BASIC_UINT16] = "uint16",
        [CORALE_BASIC_UINT32] = "uint32",
        [CORALE_BASIC_UINT64] = "uint64",
        [CORALE_BASIC_FP16] = "fp16",
        [CORALE_BASIC_BF16] = "bf16",
        [CORALE_BASIC_FLOAT] = "float",
        [CORALE_BASIC_DOUBLE] = "double",
        [CORALE_BASIC_LONG_DOUBLE] = "long_double",
        [CORALE_BASIC_FLOAT128] = "float128",
        [CORALE_BASIC_FLOAT_COMPLEX] = "float_complex",
        [CORALE_BASIC_DOUBLE_COMPLEX] = "double_complex",
        [CORALE_BASIC_LONG_DOUBLE_COMPLEX] = "long_double_complex",
        [CORALE_BASIC_FLOAT128_COMPLEX] = "float128_complex",
        [CORALE_BASIC_INT16_INT] = "int16_int",
        [CORALE_BASIC_INT32_INT] = "int32_int",
        [CORALE_BASIC_INT64_INT] = "int64_int",
        [CORALE_BASIC_FLOAT_INT] = "float_int",
        [CORALE_BASIC_DOUBLE_INT] = "double_int",
        [CORALE_BASIC_LONG_DOUBLE_INT] = "long_double_int",
        [CORALE_BASIC_FLOAT_FLOAT] = "float_float",
        [CORALE_BASIC_DOUBLE_DOUBLE] = "double_double",
    };
    return (size_t)basic < CORALE_BASICS ? names[basic] : NULL;
}

/* Widens [*low, *high) to cover `count` copies of it, `step` apart. */
static bool repeat_range(ptrdiff_t *low, ptrdiff_t *high, size_t count, ptrdiff_t step)
{
    ptrdiff_t reach = 0;
    return !__builtin_mul_overflow(count - 1, step, &reach) &&
           !__builtin_add_overflow(reach < 0 ? *low : *high, reach, reach < 0 ? low : high);
}

/* Adjacent bytes become one run, within the field and with the part before it. */
INLINE bool append_field(corale_type *type, struct part *parts, const corale_field *field)
{
    const corale_type *inner = field->type;
    struct part part = {field->offset, field->stride, field->blocks, 0, type->size, inner};
    size_t bytes = 0;
    if (__builtin_mul_overflow(field->count, inner->size, &part.run) ||
        __builtin_mul_overflow(part.run, part.blocks, &bytes) ||
        __builtin_add_overflow(type->size, bytes, &type->size) || type->size > PTRDIFF_MAX)
        return false;
    if (bytes == 0)
        return true;

    ptrdiff_t low = 0;
    ptrdiff_t high = 0;
    if (__builtin_add_overflow(field->offset, inner->low, &low) ||
        __builtin_add_overflow(field->offset, inner->high, &high) ||
        !repeat_range(&low, &high, field->count, inner->extent) ||
        !repeat_range(&low, &high, field->blocks, field->stride))
        return false;
    bool first = type->part_count == 0;
    type->low = first || low < type->low ? low : type->low;
    type->high = first || high > type->high ? high : type->high;
    type->basic = first || type->basic == inner->basic ? inner->basic : BASIC_MIXED;

    if (inner->dense || (inner->solid && field->count == 1)) {
        part.offset += inner->low;
        part.inner = NULL;
        if (part.stride == (ptrdiff_t)part.run) {
            part.run = bytes;
            part.blocks = 1;
        }
    }
    struct part *last = &parts[first ? 0 : type->part_count - 1];
    if (!first && !last->inner && !part.inner && last->blocks == 1 && part.blocks == 1 &&
        last->offset + (ptrdiff_t)last->run == part.offset)
        last->run += part.run;
    else
        parts[type->part_count++] = part;
    return true;
}

INLINE bool build(corale_type *type, struct part *parts, const corale_field *fields, size_t count, ptrdiff_t extent)
{
    *type = (corale_type){.extent = extent, .basic = BASIC_MIXED, .parts = parts};
    for (size_t i = 0; i < count; i++)
        if (!append_field(type, parts, &fields[i]))
            return false;
    type->solid = type->part_count == 0 || (type->part_count == 1 && !parts->inner && parts->blocks == 1);
    type->dense = type->part_count == 0 || (type->solid && extent == (ptrdiff_t)type->size);
    return true;
}

static bool is_counted(const corale_type *type)
{
    return type && atomic_load_explicit(&type->users, memory_order_relaxed);
}

const corale_type *type_init(struct type_storage *storage, const corale_field *fields, size_t count, ptrdiff_t extent)
{
    bool fits = count <= FEW_FIELDS;
    for (size_t i = 0; fits && i < count; i++)
        fits = !is_counted(fields[i].type);
    return fits && build(&storage->type, storage->parts, fields, count, extent) ? &storage->type : NULL;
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
    corale_type *made = malloc(sizeof *made + count * sizeof(struct part));
    if (!made)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    if (!build(made, (struct part *)(made + 1), fields, count, extent)) {
        free(made);
        return FAIL(CORALE_ERR_ARGUMENT, "corale_type_create: the type does not fit in the address space");
    }
    made->users = 1;
    for (size_t i = 0; i < made->part_count; i++)
        type_retain(made->parts[i].inner);
    *type = made;
    return CORALE_OK;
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
    for (size_t i = 0; i < type->part_count; i++)
        type_release(type->parts[i].inner);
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
