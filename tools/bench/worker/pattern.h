/* What a rank writes into a call, and what must come out. Both repeat with a prime period, and each call
 * starts at another phase. The numbers are small enough to be exact in every type and any order. */
#pragma once

#include "cell.h"
#include "element.h"

enum { PERIOD = 251, PATTERN_BYTES = 2 * PERIOD * 2 * MAX_EXTENT };

struct pattern {
    size_t stride; /* from one element to the next */
    bool padded;
    /* Two periods each, so that one period from any phase is in one piece. */
    unsigned char input[PATTERN_BYTES], result[PATTERN_BYTES], mask[PATTERN_BYTES];
};

void pattern_init(struct pattern *pattern, const struct cell *cell, int rank, int ranks);
void pattern_fill(const struct pattern *pattern, unsigned char *to, size_t count, size_t phase);
bool pattern_matches(const struct pattern *pattern, const unsigned char *got, size_t count, size_t phase);
/* The user op, which is an exclusive or of the bytes. The type has no gap inside an element. */
void pattern_user_op(const struct cell *cell, const unsigned char *left, unsigned char *right, size_t count);
