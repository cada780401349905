#include "element.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

enum scalar { NONE, INT8, INT16, INT32, INT64, INT128, FP16, BF16, FLOAT, DOUBLE, EXTENDED, QUAD };

static const struct {
    size_t bytes;
    unsigned exponent_bits; /* of an IEEE format */
} scalars[] = {
    [INT8] = {1, 0},
    [INT16] = {2, 0},
    [INT32] = {4, 0},
    [INT64] = {8, 0},
    [INT128] = {16, 0},
    [FP16] = {2, 5},
    [BF16] = {2, 8},
    [FLOAT] = {4, 8},
    [DOUBLE] = {8, 11},
    [QUAD] = {16, 15},
    [EXTENDED] = {sizeof(long double), 0},
};

static const struct {
    enum scalar first, second;
} parts[CORALE_BASICS] = {
    [CORALE_BASIC_INT8] = {INT8},
    [CORALE_BASIC_INT16] = {INT16},
    [CORALE_BASIC_INT32] = {INT32},
    [CORALE_BASIC_INT64] = {INT64},
    [CORALE_BASIC_INT128] = {INT128},
    [CORALE_BASIC_UINT8] = {INT8},
    [CORALE_BASIC_UINT16] = {INT16},
    [CORALE_BASIC_UINT32] = {INT32},
    [CORALE_BASIC_UINT64] = {INT64},
    [CORALE_BASIC_FP16] = {FP16},
    [CORALE_BASIC_BF16] = {BF16},
    [CORALE_BASIC_FLOAT] = {FLOAT},
    [CORALE_BASIC_DOUBLE] = {DOUBLE},
    [CORALE_BASIC_LONG_DOUBLE] = {EXTENDED},
    [CORALE_BASIC_FLOAT128] = {QUAD},
    [CORALE_BASIC_FLOAT_COMPLEX] = {FLOAT, FLOAT},
    [CORALE_BASIC_DOUBLE_COMPLEX] = {DOUBLE, DOUBLE},
    [CORALE_BASIC_LONG_DOUBLE_COMPLEX] = {EXTENDED, EXTENDED},
    [CORALE_BASIC_FLOAT128_COMPLEX] = {QUAD, QUAD},
    [CORALE_BASIC_INT16_INT] = {INT16, INT32},
    [CORALE_BASIC_INT32_INT] = {INT32, INT32},
    [CORALE_BASIC_INT64_INT] = {INT64, INT32},
    [CORALE_BASIC_FLOAT_INT] = {FLOAT, INT32},
    [CORALE_BASIC_DOUBLE_INT] = {DOUBLE, INT32},
    [CORALE_BASIC_LONG_DOUBLE_INT] = {EXTENDED, INT32},
    [CORALE_BASIC_FLOAT_FLOAT] = {FLOAT, FLOAT},
    [CORALE_BASIC_DOUBLE_DOUBLE] = {DOUBLE, DOUBLE},
};

/* Every scalar is aligned to its size, so the larger of the two sets the offset of the second. */
static size_t wider_part(corale_basic basic)
{
    size_t first = scalars[parts[basic].first].bytes;
    size_t second = scalars[parts[basic].second].bytes;
    return first > second ? first : second;
}

size_t element_size(corale_basic basic)
{
    return scalars[parts[basic].first].bytes + scalars[parts[basic].second].bytes;
}

size_t element_extent(corale_basic basic)
{
    return wider_part(basic) * (parts[basic].second == NONE ? 1 : 2);
}

static size_t significant_bytes(enum scalar scalar)
{
    return scalar == EXTENDED && LDBL_MANT_DIG == 64 ? 10 : scalars[scalar].bytes;
}

static void write_scalar(enum scalar scalar, unsigned number, unsigned char *to)
{
    size_t bytes = scalars[scalar].bytes;
    unsigned exponent_bits = scalars[scalar].exponent_bits;
    unsigned __int128 bits = number;
    long double extended = number;
    if (exponent_bits && number) {
        unsigned fraction_bits = 8 * (unsigned)bytes - 1 - exponent_bits;
        unsigned magnitude = 31 - (unsigned)__builtin_clz(number);
        unsigned __int128 exponent = (1U << (exponent_bits - 1)) - 1 + magnitude;
        bits = exponent << fraction_bits | (bits - (1U << magnitude)) << fraction_bits >> magnitude;
    }
    const char *low = (const char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof bits - bytes : 0);
    memcpy(to, scalar == EXTENDED ? (const char *)&extended : low, significant_bytes(scalar));
}

void element_write(corale_basic basic, unsigned first, unsigned second, unsigned char *to)
{
    write_scalar(parts[basic].first, first, to);
    write_scalar(parts[basic].second, second, to + wider_part(basic));
}

void element_mask(corale_basic basic, unsigned char *to)
{
    memset(to, UINT8_MAX, significant_bytes(parts[basic].first));
    memset(to + wider_part(basic), UINT8_MAX, significant_bytes(parts[basic].second));
}
