/* Every pair of a predefined op and a predefined type that MPI allows. Needs 2 to 4 ranks, so that products fit. */
#include "harness.h"

#include <complex.h>

enum { COUNT = 67, WIDEST = 32 };

enum op { SUM, PROD, MIN, MAX, LAND, LOR, LXOR, BAND, BOR, BXOR, OPS };

enum {
    ARITHMETIC = 1 << SUM | 1 << PROD,
    ORDERED = ARITHMETIC | 1 << MIN | 1 << MAX,
    LOGICAL = 1 << LAND | 1 << LOR | 1 << LXOR,
    BITWISE = 1 << BAND | 1 << BOR | 1 << BXOR,
};

/* Holds every value that the test uses, in any type. */
typedef long double complex number;

struct codec {
    size_t size;
    void (*write)(void *to, number value);
    number (*read)(const void *from);
};

/* `way` is the type through which a value passes, so that -1 becomes all ones. */
#define CODEC(name, type, way)                                                                                         \
    static void write_##name(void *to, number value)                                                                   \
    {                                                                                                                  \
        *(type *)to = (type)(way)value;                                                                                \
    }                                                                                                                  \
    static number read_##name(const void *from)                                                                        \
    {                                                                                                                  \
        return (number)(*(const type *)from);                                                                          \
    }                                                                                                                  \
    static const struct codec name = {sizeof(type), write_##name, read_##name};

#ifdef __x86_64__
typedef __float128 quad;
typedef float complex quad_complex __attribute__((mode(TC)));
#else
typedef long double quad;
typedef long double complex quad_complex;
#endif

CODEC(i8, int8_t, __int128)
CODEC(i16, int16_t, __int128)
CODEC(i32, int32_t, __int128)
CODEC(i64, int64_t, __int128)
CODEC(u8, uint8_t, __int128)
CODEC(u16, uint16_t, __int128)
CODEC(u32, uint32_t, __int128)
CODEC(u64, uint64_t, __int128)
CODEC(boolean, bool, __int128)
CODEC(f32, float, long double)
CODEC(f64, double, long double)
CODEC(f80, long double, long double)
CODEC(f128, quad, long double)
CODEC(c32, float complex, number)
CODEC(c64, double complex, number)
CODEC(c80, long double complex, number)
CODEC(c128, quad_complex, number)

struct type {
    const char *name;
    MPI_Datatype handle;
    const struct codec *codec;
    unsigned ops;
};

#define TYPE(handle, codec, ops) ((struct type){#handle, handle, &(codec), ops})

static number stored(const struct codec *codec, number value)
{
    _Alignas(WIDEST) char cell[WIDEST];
    codec->write(cell, value);
    return codec->read(cell);
}

/* From -2 to 2, so that ties, zeros and all-ones abound. A Fortran logical is 0 or 1. */
static number operand(const struct type *type, int rank, int index)
{
    uint64_t random = mix((uint64_t)rank, (uint64_t)index);
    int real = type->ops == LOGICAL ? draw(&random, 2) : draw(&random, 5) - 2;
    return stored(type->codec, real + (draw(&random, 5) - 2) * (number)I);
}

static number combine(const struct type *type, enum op op, number left, number right)
{
    if (op == MIN || op == MAX)
        return (creall(left) < creall(right)) == (op == MIN) ? left : right;
    if (!(type->ops & (LOGICAL | BITWISE)))
        return op == SUM ? left + right : left * right;
    uint64_t a = (uint64_t)(__int128)creall(left);
    uint64_t b = (uint64_t)(__int128)creall(right);
    const uint64_t results[OPS] = {a + b, a * b, 0, 0, a && b, a || b, !a != !b, a & b, a | b, a ^ b};
    return stored(type->codec, results[op]);
}

static void check_pair(const struct type *type, enum op op)
{
    const MPI_Op ops[OPS] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                             MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
    _Alignas(WIDEST) char data[COUNT * WIDEST] = {0};
    doing("%s with op %d", type->name, op);
    for (int i = 0; i < COUNT; i++)
        type->codec->write(data + (size_t)i * type->codec->size, operand(type, world_rank, i));
    MPI_Allreduce(MPI_IN_PLACE, data, COUNT, type->handle, ops[op], MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) {
        number expected = operand(type, 0, i);
        for (int rank = 1; rank < world_size; rank++)
            expected = combine(type, op, expected, operand(type, rank, i));
        CHECK(type->codec->read(data + (size_t)i * type->codec->size) == expected);
    }
}

/* A host lacks an optional type by a null handle, or by one of size 0. */
static bool host_has(const struct type *type)
{
    int size = 0;
    return type->handle != MPI_DATATYPE_NULL && MPI_Type_size(type->handle, &size) == MPI_SUCCESS && size > 0;
}

static void every_op_works_on_every_scalar(void)
{
    enum { C_INTEGER = ORDERED | LOGICAL | BITWISE, INTEGER = ORDERED | BITWISE };
    /* clang-format off */
    const struct type types[] = {
        TYPE(MPI_SIGNED_CHAR, i8, C_INTEGER), TYPE(MPI_SHORT, i16, C_INTEGER), TYPE(MPI_INT, i32, C_INTEGER),
        TYPE(MPI_LONG, i64, C_INTEGER), TYPE(MPI_LONG_LONG, i64, C_INTEGER), TYPE(MPI_UNSIGNED_CHAR, u8, C_INTEGER),
        TYPE(MPI_UNSIGNED_SHORT, u16, C_INTEGER), TYPE(MPI_UNSIGNED, u32, C_INTEGER),
        TYPE(MPI_UNSIGNED_LONG, u64, C_INTEGER), TYPE(MPI_UNSIGNED_LONG_LONG, u64, C_INTEGER),
        TYPE(MPI_INT8_T, i8, C_INTEGER), TYPE(MPI_INT16_T, i16, C_INTEGER), TYPE(MPI_INT32_T, i32, C_INTEGER),
        TYPE(MPI_INT64_T, i64, C_INTEGER), TYPE(MPI_UINT8_T, u8, C_INTEGER), TYPE(MPI_UINT16_T, u16, C_INTEGER),
        TYPE(MPI_UINT32_T, u32, C_INTEGER), TYPE(MPI_UINT64_T, u64, C_INTEGER),
        TYPE(MPI_AINT, i64, INTEGER), TYPE(MPI_OFFSET, i64, INTEGER), TYPE(MPI_COUNT, i64, INTEGER),
        TYPE(MPI_INTEGER, i32, INTEGER), TYPE(MPI_INTEGER1, i8, INTEGER), TYPE(MPI_INTEGER2, i16, INTEGER),
        TYPE(MPI_INTEGER4, i32, INTEGER), TYPE(MPI_INTEGER8, i64, INTEGER),
        TYPE(MPI_BYTE, u8, BITWISE),
        TYPE(MPI_LOGICAL, u32, LOGICAL), TYPE(MPI_C_BOOL, boolean, LOGICAL), TYPE(MPI_CXX_BOOL, boolean, LOGICAL),
        TYPE(MPI_FLOAT, f32, ORDERED), TYPE(MPI_DOUBLE, f64, ORDERED), TYPE(MPI_LONG_DOUBLE, f80, ORDERED),
        TYPE(MPI_REAL, f32, ORDERED), TYPE(MPI_DOUBLE_PRECISION, f64, ORDERED), TYPE(MPI_REAL4, f32, ORDERED),
        TYPE(MPI_REAL8, f64, ORDERED), TYPE(MPI_REAL16, f128, ORDERED),
        TYPE(MPI_C_FLOAT_COMPLEX, c32, ARITHMETIC), TYPE(MPI_C_DOUBLE_COMPLEX, c64, ARITHMETIC),
        TYPE(MPI_C_LONG_DOUBLE_COMPLEX, c80, ARITHMETIC), TYPE(MPI_CXX_FLOAT_COMPLEX, c32, ARITHMETIC),
        TYPE(MPI_CXX_DOUBLE_COMPLEX, c64, ARITHMETIC), TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, c80, ARITHMETIC),
        TYPE(MPI_COMPLEX, c32, ARITHMETIC), TYPE(MPI_DOUBLE_COMPLEX, c64, ARITHMETIC),
        TYPE(MPI_COMPLEX8, c32, ARITHMETIC), TYPE(MPI_COMPLEX16, c64, ARITHMETIC), TYPE(MPI_COMPLEX32, c128, ARITHMETIC),
    };
    /* clang-format on */
    for (const struct type *type = types; type < types + COUNT_OF(types); type++)
        for (enum op op = 0; op < OPS && host_has(type); op++)
            if (type->ops >> op & 1)
                check_pair(type, op);
}

/* The indexes fall as the ranks rise, so the lowest index of a tie is not the first operand's. */
static void check_located(struct type type, const struct codec *index, enum op op)
{
    _Alignas(WIDEST) char data[COUNT * WIDEST] = {0};
    size_t half = type.codec->size > index->size ? type.codec->size : index->size;
    doing("%s with op %d", type.name, op);
    for (size_t i = 0; i < COUNT; i++) {
        type.codec->write(data + 2 * i * half, operand(&type, world_rank, (int)i));
        index->write(data + (2 * i + 1) * half, -world_rank);
    }
    MPI_Allreduce(MPI_IN_PLACE, data, COUNT, type.handle, op == MIN ? MPI_MINLOC : MPI_MAXLOC, MPI_COMM_WORLD);
    for (size_t i = 0; i < COUNT; i++) {
        number best = operand(&type, 0, (int)i);
        int where = 0;
        for (int rank = 1; rank < world_size; rank++) {
            best = combine(&type, op, best, operand(&type, rank, (int)i));
            where = best == operand(&type, rank, (int)i) ? -rank : where;
        }
        CHECK(type.codec->read(data + 2 * i * half) == best && index->read(data + (2 * i + 1) * half) == where);
    }
}

static void ties_go_to_the_lowest_index_in_every_pair(void)
{
    for (enum op op = MIN; op <= MAX; op++) {
        check_located(TYPE(MPI_SHORT_INT, i16, 0), &i32, op);
        check_located(TYPE(MPI_2INT, i32, 0), &i32, op);
        check_located(TYPE(MPI_LONG_INT, i64, 0), &i32, op);
        check_located(TYPE(MPI_FLOAT_INT, f32, 0), &i32, op);
        check_located(TYPE(MPI_DOUBLE_INT, f64, 0), &i32, op);
        check_located(TYPE(MPI_LONG_DOUBLE_INT, f80, 0), &i32, op);
        check_located(TYPE(MPI_2INTEGER, i32, 0), &i32, op);
        check_located(TYPE(MPI_2REAL, f32, 0), &f32, op);
        check_located(TYPE(MPI_2DOUBLE_PRECISION, f64, 0), &f64, op);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(every_op_works_on_every_scalar),
        SCENARIO(ties_go_to_the_lowest_index_in_every_pair),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
