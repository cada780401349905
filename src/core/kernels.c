/* Plain loops, mostly left to the vectoriser. The build names the table with KERNELS and forbids fused
 * multiply-adds, which would make the instruction sets differ. */
#include "core/kernels.h"

#include "shmem/copy.h"

#define LOOSE __attribute__((aligned(1), may_alias))
#define PACKED __attribute__((packed, may_alias))

#if defined(__SIZEOF_FLOAT128__)
typedef __float128 quad;
#else
typedef long double quad;
_Static_assert(__LDBL_MANT_DIG__ == 113, "no binary128 type");
#endif
typedef long double extended;
typedef __int128 int128_t;
typedef unsigned __int128 uint128_t;

/* Iterations are independent even where `to` is one of the sources. */
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { STRIP = 4 * LINE };

/* Pulls the start of each stream, and what is left after them. Returns the elements in one: whole strips. */
INLINE size_t start_streams(const char *far, size_t count, size_t element)
{
    bool is_long = count * element > min_size(PULL_AHEAD, (size_t)3 * SHORT_AHEAD);
    size_t length = is_long ? count / STREAMS - count / STREAMS % (STRIP / element) : 0;
    for (size_t stream = 0; length && stream < STREAMS; stream++)
        pull(far + stream * length * element, STREAM_AHEAD);
    pull(far + STREAMS * length * element, (count - STREAMS * length) * element);
    return length;
}

/* One element, `at` bytes in. The last argument is an expression of the two operands a and b. */
#define STEP(name, type, ...)                                                                                          \
    INLINE void name(char *to, char *echo, const char *left, const char *right, size_t at)                             \
    {                                                                                                                  \
        typedef type LOOSE element;                                                                                    \
        type a = *(const element *)(left + at);                                                                        \
        type b = *(const element *)(right + at);                                                                       \
        type result = (type)__VA_ARGS__;                                                                               \
        if (echo)                                                                                                      \
            *(element *)(echo + at) = result;                                                                          \
        *(element *)(to + at) = result;                                                                                \
    }

/* A kernel from its steps. The wide one does `lanes` elements at once. */
#define LOOPS(name, type, step, wide_step, lanes)                                                                      \
    INLINE void name##_run(void *to, void *echo, const void *left, const void *right, size_t first, size_t count)      \
    {                                                                                                                  \
        if (echo) /* the compiler does not take this out of a long loop by itself */                                   \
            INDEPENDENT for (size_t i = 0; i < count; i += (lanes))                                                    \
                wide_step(to, echo, left, right, (first + i) * sizeof(type));                                          \
        else                                                                                                           \
            INDEPENDENT for (size_t i = 0; i < count; i += (lanes))                                                    \
                wide_step(to, NULL, left, right, (first + i) * sizeof(type));                                          \
    }                                                                                                                  \
    /* These two return how many elements they have done. */                                                           \
    INLINE size_t name##_close(void *to, void *echo, const void *left, const void *right, size_t count,                \
                               const char *far)                                                                        \
    {                                                                                                                  \
        const size_t bytes = count * sizeof(type);                                                                     \
        size_t pulled = min_size(bytes, CLOSE_AHEAD);                                                                  \
        size_t done = 0;                                                                                               \
        pull_close(far, pulled);                                                                                       \
        for (; pulled + STRIP <= bytes; pulled += STRIP, done += STRIP / sizeof(type)) {                               \
            pull_close(far + pulled, STRIP);                                                                           \
            name##_run(to, echo, left, right, done, STRIP / sizeof(type));                                             \
        }                                                                                                              \
        pull_close(far + pulled, bytes - pulled);                                                                      \
        return done;                                                                                                   \
    }                                                                                                                  \
    INLINE size_t name##_streams(void *to, void *echo, const void *left, const void *right, size_t count,              \
                                 const char *far)                                                                      \
    {                                                                                                                  \
        size_t length = start_streams(far, count, sizeof(type));                                                       \
        for (size_t done = 0; done < length; done += STRIP / sizeof(type))                                             \
            _Pragma("GCC unroll 1") for (size_t first = done; first < STREAMS * length; first += length)               \
            {                                                                                                          \
                if ((length - done) * sizeof(type) > STREAM_AHEAD)                                                     \
                    pull(far + first * sizeof(type) + STREAM_AHEAD, STRIP);                                            \
                name##_run(to, echo, left, right, first, STRIP / sizeof(type));                                        \
            }                                                                                                          \
        return STREAMS * length;                                                                                       \
    }                                                                                                                  \
    static __attribute__((noinline)) void name##_long(void *to, void *echo, const void *left, const void *right,       \
                                                      size_t count, const char *far)                                   \
    {                                                                                                                  \
        size_t done = !far            ? 0                                                                              \
                      : pulls_close() ? name##_close(to, echo, left, right, count, far)                                \
                                      : name##_streams(to, echo, left, right, count, far);                             \
        size_t whole = count - count % (lanes);                                                                        \
        name##_run(to, echo, left, right, done, whole - done);                                                         \
        INDEPENDENT for (size_t i = 0; i < count % (lanes); i++)                                                       \
            step(to, echo, left, right, (whole + i) * sizeof(type));                                                   \
    }                                                                                                                  \
    static void name(void *to, void *echo, const void *left, const void *right, size_t count, const char *far)         \
    {                                                                                                                  \
        if (count == 1) /* the commonest by far */                                                                     \
            step(to, echo, left, right, 0);                                                                            \
        else                                                                                                           \
            name##_long(to, echo, left, right, count, far);                                                            \
    }

#define KERNEL(name, type, ...) STEP(name##_at, type, __VA_ARGS__) LOOPS(name, type, name##_at, name##_at, 1)

/* ---- Integers. Signed ones borrow the unsigned kernels, which wrap, for all but the comparisons. ---- */

#define ORDER_KERNELS(type) KERNEL(min_##type, type, (b < a ? b : a)) KERNEL(max_##type, type, (b > a ? b : a))

#define BIT_KERNELS(type)                                                                                              \
    KERNEL(sum_##type, type, (a + b))                                                                                  \
    KERNEL(prod_##type, type, (1U * a * b))                                                                            \
    KERNEL(land_##type, type, ((a != 0) & (b != 0)))                                                                   \
    KERNEL(lor_##type, type, ((a | b) != 0))                                                                           \
    KERNEL(lxor_##type, type, ((a != 0) ^ (b != 0)))                                                                   \
    KERNEL(band_##type, type, (a & b))                                                                                 \
    KERNEL(bor_##type, type, (a | b))                                                                                  \
    KERNEL(bxor_##type, type, (a ^ b))

#define ARITHMETIC(type) [CORALE_OP_SUM] = sum_##type, [CORALE_OP_PROD] = prod_##type
#define ORDER(type) [CORALE_OP_MIN] = min_##type, [CORALE_OP_MAX] = max_##type
#define BITS(type)                                                                                                     \
    ARITHMETIC(type), [CORALE_OP_LAND] = land_##type, [CORALE_OP_LOR] = lor_##type, [CORALE_OP_LXOR] = lxor_##type,    \
                      [CORALE_OP_BAND] = band_##type, [CORALE_OP_BOR] = bor_##type, [CORALE_OP_BXOR] = bxor_##type
#define LOCATIONS(type) [CORALE_OP_MINLOC] = minloc_##type, [CORALE_OP_MAXLOC] = maxloc_##type

/* ---- Floating point ---- */

/* Of two NaNs a CPU returns the first, and a compiler orders the operands of + and * as it likes. So the left one is
 * made to stand for both. */
#define PLUS(a, b) ((a) + (__builtin_isnan(a) ? (a) : (b)))
#define TIMES(a, b) ((a) * (__builtin_isnan(a) ? (a) : (b)))

#define REAL_KERNELS(type)                                                                                             \
    KERNEL(sum_##type, type, PLUS(a, b)) KERNEL(prod_##type, type, TIMES(a, b)) ORDER_KERNELS(type)

/* That choice costs a tenth where an operand comes from afar. Naming the instruction fixes the order for nothing. */
#if defined(__AVX2__)
#define NAMED_KERNEL(name, type, instruction, operation)                                                               \
    typedef type name##_vector __attribute__((vector_size(VECTOR_BYTES)));                                             \
    STEP(name##_at, type, operation(a, b))                                                                             \
    STEP(name##_wide, name##_vector, ({                                                                                \
             __asm__(instruction " %2, %1, %0" : "=v"(a) : "v"(a), "vm"(b));                                           \
             a;                                                                                                        \
         }))                                                                                                           \
    LOOPS(name, type, name##_at, name##_wide, VECTOR_BYTES / sizeof(type))
#define COMMON_REAL_KERNELS(type, suffix)                                                                              \
    NAMED_KERNEL(sum_##type, type, "vadd" suffix, PLUS)                                                                \
    NAMED_KERNEL(prod_##type, type, "vmul" suffix, TIMES) ORDER_KERNELS(type)
#else
#define COMMON_REAL_KERNELS(type, suffix) REAL_KERNELS(type)
#endif

/* GCC 12 fuses the two halves of a complex product even under -ffp-contract=off. */
#if __has_builtin(__builtin_assoc_barrier)
#define UNFUSED __builtin_assoc_barrier
#else
#define UNFUSED
#endif

#define COMPLEX_KERNELS(type, real)                                                                                    \
    typedef struct type type;                                                                                          \
    struct PACKED type {                                                                                               \
        real re, im;                                                                                                   \
    };                                                                                                                 \
    static void sum_##type(void *to, void *echo, const void *left, const void *right, size_t count, const char *far)   \
    {                                                                                                                  \
        sum_##real(to, echo, left, right, 2 * count, far);                                                             \
    }                                                                                                                  \
    KERNEL(prod_##type, type,                                                                                          \
           {UNFUSED(TIMES(a.re, b.re)) - TIMES(a.im, b.im), PLUS(TIMES(a.re, b.im), TIMES(a.im, b.re))})

INLINE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float from_bf16(uint16_t half)
{
    return float_of_bits((uint32_t)half << 16);
}

INLINE uint16_t to_bf16(float value)
{
    uint32_t bits = bits_of_float(value);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Selects without a branch, which would keep the loop from being vectorised. */
INLINE uint32_t pick(bool first, uint32_t a, uint32_t b)
{
    return b ^ ((a ^ b) & -(uint32_t)first);
}

INLINE float from_fp16(uint16_t half)
{
    uint32_t magnitude = half & 0x7fffU;
    uint32_t normal = (magnitude << 13) + pick(magnitude >= 0x7c00, 224U << 23, 112U << 23);
    uint32_t subnormal = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    return float_of_bits((half & 0x8000U) << 16 | pick(magnitude < 0x400, subnormal, normal));
}

INLINE uint16_t to_fp16(float value)
{
    uint32_t bits = bits_of_float(value);
    uint32_t magnitude = bits & 0x7fffffff;
    uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* The last bit of 0.5 is worth 2^-24, like a subnormal's, so this addition does the rounding. */
    uint32_t subnormal = bits_of_float(float_of_bits(magnitude) + 0.5F) - bits_of_float(0.5F);
    uint32_t finite = pick(magnitude < 113U << 23, subnormal, normal);
    uint32_t beyond = pick(magnitude > 0x7f800000, 0x7e00, 0x7c00);
    return (uint16_t)((bits >> 16 & 0x8000) | pick(magnitude < 143U << 23, finite, beyond));
}

typedef uint16_t LOOSE loose_half;
typedef float LOOSE loose_float;

#define CONVERSION(name, to_type, from_type, convert)                                                                  \
    static void name(void *to, const void *from, size_t count)                                                         \
    {                                                                                                                  \
        INDEPENDENT for (size_t i = 0; i < count; i++)((to_type *)to)[i] = convert(((const from_type *)from)[i]);      \
    }

/* As in PLUS and TIMES, whose choice would here become a branch. */
#define RIGHT_OF(half) from_##half((uint16_t)pick(__builtin_isnan(from_##half(a)), a, b))

#define HALF_KERNELS(half)                                                                                             \
    KERNEL(sum_##half, uint16_t, to_##half(from_##half(a) + RIGHT_OF(half)))                                           \
    KERNEL(prod_##half, uint16_t, to_##half(from_##half(a) * RIGHT_OF(half)))                                          \
    KERNEL(min_##half, uint16_t, pick(from_##half(b) < from_##half(a), b, a))                                          \
    KERNEL(max_##half, uint16_t, pick(from_##half(b) > from_##half(a), b, a))                                          \
    CONVERSION(widen_##half, loose_float, loose_half, from_##half)                                                     \
    CONVERSION(narrow_##half, loose_half, loose_float, to_##half)

/* ---- A value and its index. Among equal values the lowest index wins. ---- */

#define LOCATION_KERNEL(name, type, beats)                                                                             \
    KERNEL(name, type,                                                                                                 \
           {b.value beats a.value ? b.value : a.value,                                                                 \
            (b.value beats a.value) | ((b.value == a.value) & (b.index < a.index)) ? b.index : a.index})

#define PAIR_KERNELS(type, value_type, index_type)                                                                     \
    typedef struct type type;                                                                                          \
    struct PACKED type {                                                                                               \
        value_type value;                                                                                              \
        index_type index;                                                                                              \
    };                                                                                                                 \
    LOCATION_KERNEL(minloc_##type, type, <)                                                                            \
    LOCATION_KERNEL(maxloc_##type, type, >)

/* clang-format off */
BIT_KERNELS(uint8_t) ORDER_KERNELS(uint8_t) ORDER_KERNELS(int8_t)
BIT_KERNELS(uint16_t) ORDER_KERNELS(uint16_t) ORDER_KERNELS(int16_t)
BIT_KERNELS(uint32_t) ORDER_KERNELS(uint32_t) ORDER_KERNELS(int32_t)
BIT_KERNELS(uint64_t) ORDER_KERNELS(uint64_t) ORDER_KERNELS(int64_t)
BIT_KERNELS(uint128_t) ORDER_KERNELS(int128_t)
HALF_KERNELS(fp16) HALF_KERNELS(bf16)
COMMON_REAL_KERNELS(float, "ps") COMPLEX_KERNELS(float_complex, float)
COMMON_REAL_KERNELS(double, "pd") COMPLEX_KERNELS(double_complex, double)
REAL_KERNELS(extended) COMPLEX_KERNELS(extended_complex, extended)
REAL_KERNELS(quad) COMPLEX_KERNELS(quad_complex, quad)
PAIR_KERNELS(int16_int, int16_t, int32_t)
PAIR_KERNELS(int32_int, int32_t, int32_t)
PAIR_KERNELS(int64_int, int64_t, int32_t)
PAIR_KERNELS(float_int, float, int32_t)
PAIR_KERNELS(double_int, double, int32_t)
PAIR_KERNELS(extended_int, extended, int32_t)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)

const struct kernels KERNELS = {
    .name = KERNELS_NAME,
    .fp16 = {widen_fp16, narrow_fp16},
    .bf16 = {widen_bf16, narrow_bf16},
    .combine = {
        [CORALE_BASIC_INT8] = {BITS(uint8_t), ORDER(int8_t)},
        [CORALE_BASIC_INT16] = {BITS(uint16_t), ORDER(int16_t)},
        [CORALE_BASIC_INT32] = {BITS(uint32_t), ORDER(int32_t)},
        [CORALE_BASIC_INT64] = {BITS(uint64_t), ORDER(int64_t)},
        [CORALE_BASIC_INT128] = {BITS(uint128_t), ORDER(int128_t)},
        [CORALE_BASIC_UINT8] = {BITS(uint8_t), ORDER(uint8_t)},
        [CORALE_BASIC_UINT16] = {BITS(uint16_t), ORDER(uint16_t)},
        [CORALE_BASIC_UINT32] = {BITS(uint32_t), ORDER(uint32_t)},
        [CORALE_BASIC_UINT64] = {BITS(uint64_t), ORDER(uint64_t)},
        [CORALE_BASIC_FP16] = {ARITHMETIC(fp16), ORDER(fp16)},
        [CORALE_BASIC_BF16] = {ARITHMETIC(bf16), ORDER(bf16)},
        [CORALE_BASIC_FLOAT] = {ARITHMETIC(float), ORDER(float)},
        [CORALE_BASIC_DOUBLE] = {ARITHMETIC(double), ORDER(double)},
        [CORALE_BASIC_LONG_DOUBLE] = {ARITHMETIC(extended), ORDER(extended)},
        [CORALE_BASIC_FLOAT128] = {ARITHMETIC(quad), ORDER(quad)},
        [CORALE_BASIC_FLOAT_COMPLEX] = {ARITHMETIC(float_complex)},
        [CORALE_BASIC_DOUBLE_COMPLEX] = {ARITHMETIC(double_complex)},
        [CORALE_BASIC_LONG_DOUBLE_COMPLEX] = {ARITHMETIC(extended_complex)},
        [CORALE_BASIC_FLOAT128_COMPLEX] = {ARITHMETIC(quad_complex)},
        [CORALE_BASIC_INT16_INT] = {LOCATIONS(int16_int)},
        [CORALE_BASIC_INT32_INT] = {LOCATIONS(int32_int)},
        [CORALE_BASIC_INT64_INT] = {LOCATIONS(int64_int)},
        [CORALE_BASIC_FLOAT_INT] = {LOCATIONS(float_int)},
        [CORALE_BASIC_DOUBLE_INT] = {LOCATIONS(double_int)},
        [CORALE_BASIC_LONG_DOUBLE_INT] = {LOCATIONS(extended_int)},
        [CORALE_BASIC_FLOAT_FLOAT] = {LOCATIONS(float_float)},
        [CORALE_BASIC_DOUBLE_DOUBLE] = {LOCATIONS(double_double)},
    },
};
/* clang-format on */
