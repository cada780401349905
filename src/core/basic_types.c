#include "core/type.h"

#include <corale_lab.h>

#include <stdalign.h>

#define SCALAR(id, bytes)                                                                                              \
    [id] = {.size = (bytes),                                                                                           \
            .extent = (bytes),                                                                                         \
            .high = (bytes),                                                                                           \
            .runs = 1,                                                                                                 \
            .solid = true,                                                                                             \
            .dense = true,                                                                                             \
            .plain = (id) != CORALE_BASIC_FP16 && (id) != CORALE_BASIC_BF16,                                           \
            .basic = (id)}

/* A value and, right after it, an int. What follows is padding, which the program may use. */
#define PAIR(id, value)                                                                                                \
    [id] = {.size = sizeof(value) + 4,                                                                                 \
            .extent = (sizeof(value) + 4 + alignof(value) - 1) / alignof(value) * alignof(value),                      \
            .high = sizeof(value) + 4,                                                                                 \
            .runs = 1,                                                                                                 \
            .solid = true,                                                                                             \
            .dense = alignof(value) == 4,                                                                              \
            .plain = alignof(value) == 4,                                                                              \
            .basic = (id)}

static struct part short_and_int[] = {{0, 0}, {4, 2}, {0, 6}};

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
    [CORALE_BASIC_INT16_INT] = {.size = 6,
                                .extent = 8,
                                .high = 8,
                                .basic = CORALE_BASIC_INT16_INT,
                                .runs = 2,
                                .part_count = 2,
                                .parts = short_and_int},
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
