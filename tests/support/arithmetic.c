#include "support/arithmetic.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a cell's low bytes come first");

static cell any_bits(uint64_t noise)
{
    return noise;
}

static cell add(cell left, cell right)
{
    return left + right;
}

static cell larger_short(cell left, cell right)
{
    return (int16_t)left > (int16_t)right ? left : right;
}

static cell exclusive_or(cell left, cell right)
{
    return left ^ right;
}

static cell of_double(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double as_double(cell bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static cell whole_double(uint64_t noise)
{
    return of_double((int32_t)noise);
}

static cell add_doubles(cell left, cell right)
{
    return of_double(as_double(left) + as_double(right));
}

/* The bf16 values from 128 to 255 are the whole numbers. Their sums are exact in fp32, but not in bf16. */
enum { BF16_128 = 0x4300, BF16_STEPS = 128 };

static cell whole_bf16(uint64_t noise)
{
    return BF16_128 + noise % BF16_STEPS;
}

static cell bf16_to_integer(cell element)
{
    return element - BF16_128 + BF16_STEPS;
}

static cell integer_to_bf16(cell sum)
{
    unsigned shift = 0;
    while (sum >> shift >= (cell)2 * BF16_STEPS)
        shift++;
    cell kept = sum >> shift;
    cell twice_the_rest = 2 * (sum - (kept << shift));
    kept += twice_the_rest + kept % 2 > (cell)1 << shift;
    return BF16_128 + shift * BF16_STEPS + kept - BF16_STEPS;
}

/* Few values, so that ties are common. */
static cell value_and_index(uint64_t noise)
{
    return of_double((double)(noise % 3)) | (cell)(noise >> 40) << 64;
}

static cell maxloc(cell left, cell right)
{
    if (as_double(left) != as_double(right))
        return as_double(left) > as_double(right) ? left : right;
    return left >> 64 < right >> 64 ? left : right;
}

/* An odd determinant keeps long products from collapsing to zero. */
static cell invertible_matrix(uint64_t noise)
{
    return (noise | 0x01000001) & 0xfffffeff;
}

static cell multiply_matrices(cell left, cell right)
{
    uint8_t a[2][2];
    uint8_t b[2][2];
    uint32_t product = 0;
    memcpy(a, &left, sizeof a);
    memcpy(b, &right, sizeof b);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            product |= (uint32_t)(uint8_t)(a[row][0] * b[0][column] + a[row][1] * b[1][column])
                       << 8 * (2 * row + column);
    return product;
}

const struct arithmetic arithmetics[ARITHMETICS] = {
    [BYTE_SUM] = {CORALE_BASIC_UINT8, CORALE_OP_SUM, true, any_bits, add},
    [SHORT_MAX] = {CORALE_BASIC_INT16, CORALE_OP_MAX, true, any_bits, larger_short},
    [INT_SUM] = {CORALE_BASIC_INT32, CORALE_OP_SUM, true, any_bits, add},
    [LONG_XOR] = {CORALE_BASIC_UINT64, CORALE_OP_BXOR, true, any_bits, exclusive_or},
    [DOUBLE_SUM] = {CORALE_BASIC_DOUBLE, CORALE_OP_SUM, true, whole_double, add_doubles},
    [BF16_SUM] = {CORALE_BASIC_BF16, CORALE_OP_SUM, true, whole_bf16, add, bf16_to_integer, integer_to_bf16},
    [DOUBLE_MAXLOC] = {CORALE_BASIC_DOUBLE_INT, CORALE_OP_MAXLOC, true, value_and_index, maxloc},
    [USER_SUM] = {CORALE_BASIC_UINT32, CORALE_OP_USER, true, any_bits, add},
    [USER_MATRIX_PRODUCT] = {CORALE_BASIC_UINT32, CORALE_OP_USER, false, invertible_matrix, multiply_matrices},
};
