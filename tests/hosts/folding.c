#include "folding.h"

#include <pthread.h>
#include <string.h>

/* A byte is the map x -> ax + b modulo 16, with a odd, and the op composes two maps. */
static uint8_t compose(unsigned left, unsigned right)
{
    unsigned a = left >> 4 | 1;
    return (uint8_t)(a * (right >> 4 | 1) << 4 | (a * right + left) % 16);
}

static uint8_t fold_byte(enum op op, uint8_t left, uint8_t right)
{
    return op == OP_ORDERED ? compose(left, right) : (uint8_t)(left + right);
}

/* The operands are in the high bytes, so that their signs and overflows are those of 64 bits. */
static uint64_t fold_integer(enum op op, uint64_t left, uint64_t right, size_t spare_bits)
{
    switch (op) {
    case OP_SUM:
        return left + right;
    case OP_PROD:
        return left * (right >> spare_bits);
    case OP_BXOR:
        return left ^ right;
    default:
        return ((int64_t)left < (int64_t)right) == (op == OP_MIN) ? left : right;
    }
}

void fold(enum op op, size_t width, const uint8_t *left, uint8_t *right, size_t bytes)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are read by their low bytes");
    for (size_t i = 0; op >= OP_COMMUTATIVE && i < bytes; i++)
        right[i] = fold_byte(op, left[i], right[i]);
    for (size_t i = 0; op < OP_COMMUTATIVE && i < bytes; i += width) {
        size_t spare_bits = 64 - 8 * width;
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, left + i, width);
        memcpy(&b, right + i, width);
        b = fold_integer(op, a << spare_bits, b << spare_bits, spare_bits) >> spare_bits;
        memcpy(right + i, &b, width);
    }
}

/* ---- User ops find a derived type's layout in an attribute ---- */

static int layout_key;

static void create_key(void)
{
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &layout_key, NULL);
}

static void apply(enum op op, const uint8_t *left, uint8_t *right, int count, MPI_Datatype type)
{
    const struct layout *layout = NULL;
    struct layout named = {0};
    int derived = 0;
    MPI_Type_get_attr(type, layout_key, &layout, &derived);
    if (!derived) {
        named = type == MPI_SHORT_INT ? layout_of_short_int() : layout_of_named(type);
        layout = &named;
    }
    for (ptrdiff_t element = 0; element < count; element++)
        for (size_t i = 0; i < layout->size; i++) {
            ptrdiff_t place = element * layout->extent + layout->places[i];
            right[place] = fold_byte(op, left[place], right[place]);
        }
    layout_free(&named);
}

/* NOLINTBEGIN(readability-non-const-parameter): MPI fixes the signature */
static void apply_commutative(void *left, void *right, int *count, MPI_Datatype *type)
{
    apply(OP_COMMUTATIVE, left, right, *count, *type);
}

static void apply_ordered(void *left, void *right, int *count, MPI_Datatype *type)
{
    apply(OP_ORDERED, left, right, *count, *type);
}
/* NOLINTEND(readability-non-const-parameter) */

MPI_Op folding_open(enum op op, const struct layout *layout)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (op < OP_COMMUTATIVE)
        return (MPI_Op[]){MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BXOR}[op];
    pthread_once(&once, create_key);
    if (layout->derived)
        MPI_Type_set_attr(layout->handle, layout_key, (void *)layout);
    MPI_Op handle = MPI_OP_NULL;
    MPI_Op_create(op == OP_ORDERED ? apply_ordered : apply_commutative, op == OP_COMMUTATIVE, &handle);
    return handle;
}

void folding_close(enum op op, MPI_Op handle)
{
    if (op >= OP_COMMUTATIVE)
        MPI_Op_free(&handle);
}
