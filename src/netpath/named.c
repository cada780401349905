#include "netpath/named.h"

#include <limits.h>
#include <pthread.h>

#define OP(name) (1U << CORALE_OP_##name)

enum {
    ARITHMETIC = OP(SUM) | OP(PROD),
    ORDERED = ARITHMETIC | OP(MIN) | OP(MAX),
    LOGICAL = OP(LAND) | OP(LOR) | OP(LXOR),
    BITWISE = OP(BAND) | OP(BOR) | OP(BXOR),
    LOCATING = OP(MINLOC) | OP(MAXLOC),
};

/* The sizes of Fortran's types depend on how the host was built, so each type names a list of candidates,
 * and gets the first that has its size. */
struct kind {
    unsigned ops;
    size_t count;
    corale_basic basics[5];
};

#define BASIC(name) CORALE_BASIC_##name
#define SIGNED_INTEGERS                                                                                                \
    5,                                                                                                                 \
    {                                                                                                                  \
        BASIC(INT8), BASIC(INT16), BASIC(INT32), BASIC(INT64), BASIC(INT128)                                           \
    }
#define UNSIGNED_INTEGERS                                                                                              \
    4,                                                                                                                 \
    {                                                                                                                  \
        BASIC(UINT8), BASIC(UINT16), BASIC(UINT32), BASIC(UINT64)                                                      \
    }

/* clang-format off */
static const struct kind
    c_signed = {ORDERED | LOGICAL | BITWISE, SIGNED_INTEGERS},
    c_unsigned = {ORDERED | LOGICAL | BITWISE, UNSIGNED_INTEGERS},
    other_integer = {ORDERED | BITWISE, SIGNED_INTEGERS},
    logical = {LOGICAL, UNSIGNED_INTEGERS},
    fortran_logical = {LOGICAL << OPS_IF_TRUE_IS_ONE, UNSIGNED_INTEGERS},
    byte = {BITWISE, UNSIGNED_INTEGERS},
    text = {0, UNSIGNED_INTEGERS},
    c_real = {ORDERED, 3, {BASIC(FLOAT), BASIC(DOUBLE), BASIC(LONG_DOUBLE)}},
    fortran_real = {ORDERED, 3, {BASIC(FLOAT), BASIC(DOUBLE), BASIC(FLOAT128)}},
    c_complex = {ARITHMETIC, 3, {BASIC(FLOAT_COMPLEX), BASIC(DOUBLE_COMPLEX), BASIC(LONG_DOUBLE_COMPLEX)}},
    fortran_complex = {ARITHMETIC, 3, {BASIC(FLOAT_COMPLEX), BASIC(DOUBLE_COMPLEX), BASIC(FLOAT128_COMPLEX)}},
    integer_int = {LOCATING, 3, {BASIC(INT16_INT), BASIC(INT32_INT), BASIC(INT64_INT)}},
    real_int = {LOCATING, 3, {BASIC(FLOAT_INT), BASIC(DOUBLE_INT), BASIC(LONG_DOUBLE_INT)}},
    real_real = {LOCATING, 2, {BASIC(FLOAT_FLOAT), BASIC(DOUBLE_DOUBLE)}};
/* clang-format on */

struct named named_types[NAMED_SLOTS];

static void add(const struct kind *kind, const MPI_Datatype *handles, size_t count)
{
    for (const MPI_Datatype *handle = handles; handle < handles + count; handle++) {
        int size = 0;
        if (*handle != MPI_DATATYPE_NULL)
            PMPI_Type_size(*handle, &size);
        for (size_t i = 0; i < kind->count; i++) {
            const corale_type *type = corale_basic_type(kind->basics[i]);
            struct named *entry = named_find(*handle);
            if (type->size == (size_t)size && !entry->type)
                *entry = (struct named){*handle, kind->ops, type};
        }
    }
}

#define ADD(kind, ...) add(&(kind), (MPI_Datatype[]){__VA_ARGS__}, COUNT_OF(((MPI_Datatype[]){__VA_ARGS__})))

static void load(void)
{
    ADD(c_real, MPI_DOUBLE, MPI_FLOAT, MPI_LONG_DOUBLE);
    ADD(c_signed, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_SHORT, MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INT16_T, MPI_INT32_T,
        MPI_INT64_T);
    ADD(c_unsigned, MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR,
        MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T);
    ADD(*(CHAR_MIN < 0 ? &c_signed : &c_unsigned), MPI_CHAR); /* outside the standard, yet every host takes it */
    ADD(other_integer, MPI_INTEGER, MPI_AINT, MPI_OFFSET, MPI_COUNT);
    ADD(logical, MPI_C_BOOL, MPI_CXX_BOOL);
    ADD(fortran_logical, MPI_LOGICAL);
    ADD(byte, MPI_BYTE);
    ADD(text, MPI_PACKED, MPI_CHARACTER, MPI_WCHAR);
    ADD(fortran_real, MPI_REAL, MPI_DOUBLE_PRECISION);
    ADD(c_complex, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
        MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX);
    ADD(fortran_complex, MPI_COMPLEX, MPI_DOUBLE_COMPLEX);
    ADD(integer_int, MPI_2INT, MPI_SHORT_INT, MPI_LONG_INT, MPI_2INTEGER);
    ADD(real_int, MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT);
    ADD(real_real, MPI_2REAL, MPI_2DOUBLE_PRECISION);
    /* A host built without Fortran, or whose compiler lacks a kind, leaves these out. */
#ifdef MPI_INTEGER8
    ADD(other_integer, MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8);
#endif
#ifdef MPI_INTEGER16
    ADD(other_integer, MPI_INTEGER16);
#endif
#ifdef MPI_LOGICAL8
    ADD(fortran_logical, MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8);
#endif
#ifdef MPI_REAL8
    ADD(fortran_real, MPI_REAL4, MPI_REAL8);
    ADD(fortran_complex, MPI_COMPLEX8, MPI_COMPLEX16);
#endif
#ifdef MPI_REAL16
    ADD(fortran_real, MPI_REAL16);
    ADD(fortran_complex, MPI_COMPLEX32);
#endif
}

void named_types_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

static bool true_is_one;

/* An MPI without Fortran fails here, so this waits until a program has asked for the same. */
static void probe_true(void)
{
    MPI_Fint operands[2] = {1, 1};
    PMPI_Reduce_local(operands, operands + 1, 1, MPI_LOGICAL, MPI_LOR);
    true_is_one = operands[1] != -1;
}

bool named_logical_applies(unsigned ops, unsigned code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return ops >> OPS_IF_TRUE_IS_ONE >> code & 1 && pthread_once(&once, probe_true) == 0 && true_is_one;
}
