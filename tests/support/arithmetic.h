/* Operands and results by plain arithmetic. Every one is exact, so the grouping of a fold does not matter. */
#pragma once

#include <corale.h>

#include <stdint.h>

/* One basic element, in the low bytes. */
typedef unsigned __int128 cell;

struct arithmetic {
    corale_basic basic;
    corale_op_code code;
    bool commutative;
    cell (*operand)(uint64_t noise);
    cell (*combine)(cell left, cell right);
    /* Between an element and the form that `combine` takes; NULL where they are the same. */
    cell (*widen)(cell element);
    cell (*narrow)(cell result);
};

enum arithmetic_id {
    BYTE_SUM,
    SHORT_MAX,
    INT_SUM,
    LONG_XOR,
    DOUBLE_SUM,
    BF16_SUM,
    DOUBLE_MAXLOC,
    USER_SUM,
    USER_MATRIX_PRODUCT, /* of 2x2 matrices of bytes: not commutative */
    ARITHMETICS
};

extern const struct arithmetic arithmetics[ARITHMETICS];
