/* Every reduction kernel, on every instruction set that this CPU has, against scalar C. */
#include "core/kernels.h"
#include "support/suite.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { SETS = 4, SHORT = 270, WIDEST = 32, ROOM = SHORT * WIDEST + 2 * LINE };

typedef unsigned __int128 bits;
enum format { SIGNED, UNSIGNED, FP16, BF16, FLOAT, DOUBLE, EXTENDED, QUAD };

#if defined(__SIZEOF_FLOAT128__)
typedef __float128 quad;
#else
typedef long double quad;
#endif

struct field {
    enum format format;
    size_t bytes;
};

/* A scalar has one field, a complex number two, and a pair a value and an index. */
static const struct model {
    struct field first, second;
    bool is_pair;
} models[CORALE_BASICS] = {
    [CORALE_BASIC_INT8] = {{SIGNED, 1}},
    [CORALE_BASIC_INT16] = {{SIGNED, 2}},
    [CORALE_BASIC_INT32] = {{SIGNED, 4}},
    [CORALE_BASIC_INT64] = {{SIGNED, 8}},
    [CORALE_BASIC_INT128] = {{SIGNED, 16}},
    [CORALE_BASIC_UINT8] = {{UNSIGNED, 1}},
    [CORALE_BASIC_UINT16] = {{UNSIGNED, 2}},
    [CORALE_BASIC_UINT32] = {{UNSIGNED, 4}},
    [CORALE_BASIC_UINT64] = {{UNSIGNED, 8}},
    [CORALE_BASIC_FP16] = {{FP16, 2}},
    [CORALE_BASIC_BF16] = {{BF16, 2}},
    [CORALE_BASIC_FLOAT] = {{FLOAT, 4}},
    [CORALE_BASIC_DOUBLE] = {{DOUBLE, 8}},
    [CORALE_BASIC_LONG_DOUBLE] = {{EXTENDED, 16}},
    [CORALE_BASIC_FLOAT128] = {{QUAD, 16}},
    [CORALE_BASIC_FLOAT_COMPLEX] = {{FLOAT, 4}, {FLOAT, 4}},
    [CORALE_BASIC_DOUBLE_COMPLEX] = {{DOUBLE, 8}, {DOUBLE, 8}},
    [CORALE_BASIC_LONG_DOUBLE_COMPLEX] = {{EXTENDED, 16}, {EXTENDED, 16}},
    [CORALE_BASIC_FLOAT128_COMPLEX] = {{QUAD, 16}, {QUAD, 16}},
    [CORALE_BASIC_INT16_INT] = {{SIGNED, 2}, {SIGNED, 4}, true},
    [CORALE_BASIC_INT32_INT] = {{SIGNED, 4}, {SIGNED, 4}, true},
    [CORALE_BASIC_INT64_INT] = {{SIGNED, 8}, {SIGNED, 4}, true},
    [CORALE_BASIC_FLOAT_INT] = {{FLOAT, 4}, {SIGNED, 4}, true},
    [CORALE_BASIC_DOUBLE_INT] = {{DOUBLE, 8}, {SIGNED, 4}, true},
    [CORALE_BASIC_LONG_DOUBLE_INT] = {{EXTENDED, 16}, {SIGNED, 4}, true},
    [CORALE_BASIC_FLOAT_FLOAT] = {{FLOAT, 4}, {FLOAT, 4}, true},
    [CORALE_BASIC_DOUBLE_DOUBLE] = {{DOUBLE, 8}, {DOUBLE, 8}, true},
};

static bool is_integer(const struct model *model)
{
    return model->first.format <= UNSIGNED && !model->is_pair;
}

static bool should_apply(const struct model *model, corale_op_code op)
{
    if (model->is_pair)
        return op == CORALE_OP_MINLOC || op == CORALE_OP_MAXLOC;
    return op <= (is_integer(model) ? CORALE_OP_BXOR : model->second.bytes ? CORALE_OP_PROD : CORALE_OP_MAX);
}

/* ---- Reading and writing fields ---- */

static double half_value(enum format format, uint16_t half)
{
    int digits = format == FP16 ? 10 : 7;
    int bias = format == FP16 ? 15 : 127;
    int exponent = (half & 0x7fff) >> digits;
    int fraction = half & ((1 << digits) - 1);
    double magnitude = exponent == 2 * bias + 1 ? (fraction ? NAN : INFINITY)
                       : exponent == 0          ? ldexp(fraction, 1 - bias - digits)
                                                : ldexp(fraction + (1 << digits), exponent - bias - digits);
    return half & 0x8000 ? -magnitude : magnitude;
}

/* `value` must be exact in the format. */
static uint16_t half_of(enum format format, double value)
{
    uint16_t half = 0;
    for (uint16_t bit = 0x4000; bit; bit /= 2)
        if (half_value(format, half | bit) <= fabs(value))
            half |= bit;
    return value < 0 ? half | 0x8000 : half;
}

union number {
    bits integer;
    uint16_t half;
    float single;
    double twice;
    long double extended;
    quad quad;
};

static bits integer_at(struct field field, const char *at)
{
    bits value = 0;
    memcpy(&value, at, field.bytes);
    bits sign = field.format == SIGNED ? (bits)1 << (8 * field.bytes - 1) : 0;
    return (value ^ sign) - sign;
}

static double value_at(struct field field, const char *at)
{
    union number number = {0};
    memcpy(&number, at, field.bytes);
    return field.format <= UNSIGNED   ? (double)(int64_t)integer_at(field, at)
           : field.format <= BF16     ? half_value(field.format, number.half)
           : field.format == FLOAT    ? number.single
           : field.format == DOUBLE   ? number.twice
           : field.format == EXTENDED ? (double)number.extended
                                      : (double)number.quad;
}

static void store(struct field field, char *at, int value)
{
    union number number = {.integer = (bits)value};
    if (field.format == FP16 || field.format == BF16)
        number.half = half_of(field.format, value);
    else if (field.format == FLOAT)
        number.single = (float)value;
    else if (field.format == DOUBLE)
        number.twice = value;
    else if (field.format == EXTENDED)
        number.extended = value;
    else if (field.format == QUAD)
        number.quad = value;
    memcpy(at, &number, field.bytes);
}

/* Integers take any bits, and often the extremes. The others take small whole numbers, which stay exact. */
static void invent(const struct model *model, uint64_t *random, char *at)
{
    if (is_integer(model)) {
        bits top = (bits)1 << (8 * model->first.bytes - 1);
        bits choices[] = {0, 1, ~(bits)0, top, top / 2, (bits)scramble(*random, 1) << 64 | scramble(*random, 2)};
        memcpy(at, &choices[min_size(below(random, 10), COUNT_OF(choices) - 1)], model->first.bytes);
        return;
    }
    int most = model->is_pair ? 1 : 11;
    store(model->first, at, (int)below(random, 2 * (size_t)most + 1) - most);
    store(model->second, at + model->first.bytes, (int)below(random, 23) - 11);
}

/* ---- The scalar answers ---- */

static bits integer_result(struct field field, corale_op_code op, bits a, bits b)
{
    bool less = field.format == SIGNED ? (__int128)a < (__int128)b : a < b;
    const bits results[] = {
        [CORALE_OP_SUM] = a + b,        [CORALE_OP_PROD] = a * b,  [CORALE_OP_MIN] = less ? a : b,
        [CORALE_OP_MAX] = less ? b : a, [CORALE_OP_LAND] = a && b, [CORALE_OP_LOR] = a || b,
        [CORALE_OP_LXOR] = !a != !b,    [CORALE_OP_BAND] = a & b,  [CORALE_OP_BOR] = a | b,
        [CORALE_OP_BXOR] = a ^ b,
    };
    return results[op];
}

static double complex both_at(const struct model *model, const char *at)
{
    return value_at(model->first, at) +
           I * (model->second.bytes ? value_at(model->second, at + model->first.bytes) : 0);
}

static bool is_right(const struct model *model, corale_op_code op, const char *left, const char *right, const char *got)
{
    if (is_integer(model)) {
        bits result = integer_result(model->first, op, integer_at(model->first, left), integer_at(model->first, right));
        return memcmp(&result, got, model->first.bytes) == 0;
    }
    double complex a = both_at(model, left);
    double complex b = both_at(model, right);
    bool wants_least = op == CORALE_OP_MIN || op == CORALE_OP_MINLOC;
    bool a_wins = creal(a) == creal(b) ? cimag(a) < cimag(b) : (creal(a) < creal(b)) == wants_least;
    return both_at(model, got) == (op == CORALE_OP_SUM ? a + b : op == CORALE_OP_PROD ? a * b : a_wins ? a : b);
}

/* Buffers lie at any alignment, and the result and its echo may take the place of either operand. */
static void check_kernel(const struct kernels *kernels, corale_basic basic, corale_op_code op, uint64_t random)
{
    const struct model *model = &models[basic];
    size_t width = model->first.bytes + model->second.bytes;
    char operands[2][ROOM] = {0};
    size_t longest = (size_t)SHORT * WIDEST / width; /* past where a kernel cuts a vector into streams */
    for (size_t i = 0; i < 2 * longest; i++)
        invent(model, &random, operands[i % 2] + i / 2 * width);
    for (size_t count = 0; count <= longest; count += count < SHORT ? 1 : longest / 7) {
        char space[4][ROOM] = {0};
        char *at[COUNT_OF(space)];
        for (size_t i = 0; i < COUNT_OF(space); i++)
            at[i] = memcpy(space[i] + below(&random, LINE), operands[i % 2], count * width);
        size_t target = below(&random, COUNT_OF(at));
        char *to = at[target];
        char *echo = one_in(&random, 2) ? NULL : at[(target + 1 + below(&random, COUNT_OF(at) - 1)) % COUNT_OF(at)];
        kernels->combine[basic][op](to, echo, at[0], at[1], count, one_in(&random, 2) ? at[1] : NULL);
        for (size_t offset = 0; offset < count * width; offset += width)
            if (!is_right(model, op, operands[0] + offset, operands[1] + offset, to + offset) ||
                (echo && !is_right(model, op, operands[0] + offset, operands[1] + offset, echo + offset)))
                fail_msg("%s %s of %s: element %zu of %zu", kernels->name, corale_op_name(op), corale_basic_name(basic),
                         offset / width, count);
        assert_memory_equal(to + count * width, (char[LINE]){0}, LINE);
    }
}

TEST(every_kernel_agrees_with_scalar_arithmetic)
{
    for (size_t set = 1; set < SETS; set++)
        for (corale_basic basic = 0; kernels_for(set) && basic < CORALE_BASICS; basic++)
            for (corale_op_code op = 0; op < CORALE_OP_USER; op++) {
                assert_int_equal(corale_op_applies(op, basic), should_apply(&models[basic], op));
                if (corale_op_applies(op, basic))
                    check_kernel(kernels_for(set), basic, op, scramble(basic, op));
            }
}

TEST(instruction_sets_round_complex_products_alike)
{
    enum { COUNT = 1000 };
    static double operands[2][2 * COUNT];
    static double expected[2 * COUNT];
    static double got[2 * COUNT];
    for (size_t i = 0; i < (size_t)4 * COUNT; i++)
        operands[i % 2][i / 2] = (double)(int64_t)scramble(0, i) * 0x1p-60;
    kernels_baseline.combine[CORALE_BASIC_DOUBLE_COMPLEX][CORALE_OP_PROD](expected, NULL, operands[0], operands[1],
                                                                          COUNT, NULL);
    for (size_t set = 0; set < SETS; set++)
        if (kernels_for(set)) {
            kernels_for(set)->combine[CORALE_BASIC_DOUBLE_COMPLEX][CORALE_OP_PROD](got, NULL, operands[0], operands[1],
                                                                                   COUNT, (char *)operands[1]);
            assert_memory_equal(got, expected, sizeof got);
        }
}

/* A quiet NaN of either sign, whose payload is `mark`, in the bits that every format keeps. */
static void store_nan(struct field field, char *at, bool negative, unsigned mark)
{
    static const int top_bits[] = {
        [FP16] = 15, [BF16] = 15, [FLOAT] = 31, [DOUBLE] = 63, [EXTENDED] = 79, [QUAD] = 127};
    static const int ones[] = {[FP16] = 6, [BF16] = 9, [FLOAT] = 9, [DOUBLE] = 12, [EXTENDED] = 17, [QUAD] = 16};
    enum format format = field.format == EXTENDED && __LDBL_MANT_DIG__ == 113 ? QUAD : field.format;
    int below_ones = top_bits[format] - ones[format];
    bits nan = ((bits)1 << top_bits[format]) - ((bits)1 << below_ones);
    nan |= (bits)negative << top_bits[format] | (bits)(format == FP16 ? 0 : mark) << (below_ones - 2);
    memcpy(at, &nan, field.bytes);
}

static void check_nans(const struct kernels *kernels, corale_basic basic, corale_op_code op)
{
    const struct model *model = &models[basic];
    struct field field = model->first;
    size_t significant = field.format == EXTENDED && __LDBL_MANT_DIG__ == 64 ? 10 : field.bytes;
    size_t width = field.bytes + model->second.bytes;
    size_t count = (size_t)SHORT * WIDEST / width - 1;
    for (unsigned manner = 0; manner < 8; manner++) {
        char left[ROOM], right[ROOM], got[ROOM], echo[ROOM];
        for (size_t at = 0; at < count * width; at += field.bytes) {
            store_nan(field, left + at, manner & 1, 1);
            store_nan(field, right + at, !(manner & 1), 2);
        }
        kernels->combine[basic][op](got, manner & 2 ? echo : NULL, left, right, count, manner & 4 ? right : NULL);
        for (size_t at = 0; at < count * width; at += field.bytes)
            if (memcmp(got + at, left, significant) != 0)
                fail_msg("%s %s of %s: byte %zu", kernels->name, corale_op_name(op), corale_basic_name(basic), at);
    }
}

/* Otherwise the ranks of an allreduce, whose loops may differ, could end with different bits. */
TEST(of_two_nans_a_sum_or_product_keeps_the_left_one)
{
    for (size_t set = 1; set < SETS; set++)
        for (corale_basic basic = 0; kernels_for(set) && basic < CORALE_BASICS; basic++)
            if (!is_integer(&models[basic]) && !models[basic].is_pair) {
                check_nans(kernels_for(set), basic, CORALE_OP_SUM);
                check_nans(kernels_for(set), basic, CORALE_OP_PROD);
            }
}

static void check_conversions(const struct half_kernels *convert, enum format format)
{
    enum { HALVES = 1 << 16 };
    static uint16_t halves[HALVES];
    static uint16_t narrowed[HALVES];
    static float floats[HALVES];
    for (size_t i = 0; i < HALVES; i++)
        halves[i] = (uint16_t)i;
    convert->widen(floats, halves, HALVES);
    convert->narrow(narrowed, floats, HALVES);
    for (size_t i = 0; i < HALVES; i++) {
        double value = half_value(format, halves[i]);
        assert_true(isnan(value) ? isnan(floats[i]) && isnan(half_value(format, narrowed[i]))
                                 : floats[i] == value && narrowed[i] == i);
        if (!isfinite(value))
            continue;
        /* Past the largest value, the step is the same as below it. */
        double next = half_value(format, (uint16_t)(i + 1));
        double step = isinf(next) ? value - half_value(format, (uint16_t)(i - 1)) : next - value;
        float tie = (float)(value + step / 2);
        float probes[] = {nextafterf(tie, 0), tie, nextafterf(tie, 2 * tie)};
        uint16_t got[COUNT_OF(probes)];
        convert->narrow(got, probes, COUNT_OF(probes));
        assert_true(got[0] == i && got[1] == i + i % 2 && got[2] == i + 1);
    }
}

TEST(every_16_bit_float_widens_exactly_and_narrows_to_the_nearest_even)
{
    for (size_t set = 1; set < SETS; set++)
        if (kernels_for(set)) {
            check_conversions(&kernels_for(set)->fp16, FP16);
            check_conversions(&kernels_for(set)->bf16, BF16);
        }
}

SUITE(cmocka_unit_test(every_kernel_agrees_with_scalar_arithmetic),
      cmocka_unit_test(instruction_sets_round_complex_products_alike),
      cmocka_unit_test(of_two_nans_a_sum_or_product_keeps_the_left_one),
      cmocka_unit_test(every_16_bit_float_widens_exactly_and_narrows_to_the_nearest_even))
