#include "pattern.h"

#include <stdint.h>
#include <string.h>

/* At most this many ranks change a sum or product at one position, so that 8 bits always hold it. */
enum { TERMS = 4 };

struct number {
    unsigned first, second;
};

static size_t stride_of(const struct cell *cell)
{
    return element_extent(cell->basic) * (cell->corner == CORNER_STRIDED ? 2 : 1);
}

static struct number operand(corale_op_code op, unsigned rank, unsigned ranks, unsigned position)
{
    unsigned noise = (rank * PERIOD + position + 1) * 2654435761U;
    noise = (noise ^ noise >> 15) * 2246822519U >> 12;
    bool counts = (rank + position) % ((ranks + TERMS - 1) / TERMS) == 0;
    switch (op) {
    case CORALE_OP_SUM:
        return counts ? (struct number){1 + noise % 31, noise % 29} : (struct number){0, 0};
    case CORALE_OP_PROD:
        return (struct number){counts ? 1 + noise % 3 : 1, 0};
    case CORALE_OP_LAND:
        return (struct number){!counts || noise % 4, 0};
    case CORALE_OP_LOR:
    case CORALE_OP_LXOR:
        return (struct number){counts && noise % 3 == 0, 0};
    case CORALE_OP_BAND:
        return (struct number){counts ? (noise | noise >> 7) % 128 : 127, 0};
    case CORALE_OP_BOR:
        return (struct number){counts ? (noise & noise >> 7) % 128 : 0, 0};
    default:
        return (struct number){noise % 128, rank};
    }
}

/* `a` comes from lower ranks than `b`, so it wins a tie. Logical operands are 0 or 1. */
static struct number fold(corale_op_code op, struct number a, struct number b)
{
    switch (op) {
    case CORALE_OP_SUM:
        return (struct number){a.first + b.first, a.second + b.second};
    case CORALE_OP_PROD:
        return (struct number){a.first * b.first, 0};
    case CORALE_OP_MIN:
    case CORALE_OP_MINLOC:
        return b.first < a.first ? b : a;
    case CORALE_OP_MAX:
    case CORALE_OP_MAXLOC:
        return b.first > a.first ? b : a;
    case CORALE_OP_LAND:
    case CORALE_OP_BAND:
        return (struct number){a.first & b.first, 0};
    case CORALE_OP_LOR:
    case CORALE_OP_BOR:
        return (struct number){a.first | b.first, 0};
    default:
        return (struct number){a.first ^ b.first, 0};
    }
}

static inline void exclusive_or(const unsigned char *restrict left, unsigned char *restrict right, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        right[i] ^= left[i];
}

void pattern_user_op(const struct cell *cell, const unsigned char *left, unsigned char *right, size_t count)
{
    size_t size = element_size(cell->basic);
    size_t stride = stride_of(cell);
    if (stride == size)
        exclusive_or(left, right, count * size);
    else if (size == sizeof(uint64_t)) /* a known length, or this loop would be all that is timed */
        for (size_t i = 0; i < count; i++)
            exclusive_or(left + i * stride, right + i * stride, sizeof(uint64_t));
    else
        for (size_t i = 0; i < count; i++)
            exclusive_or(left + i * stride, right + i * stride, size);
}

static void write_result(const struct cell *cell, unsigned terms, unsigned ranks, unsigned position, unsigned char *to)
{
    struct number total = {0};
    for (unsigned rank = 0; rank < terms; rank++) {
        struct number term = operand(cell->op, rank, ranks, position);
        if (cell->op == CORALE_OP_USER) {
            unsigned char bytes[MAX_EXTENT] = {0};
            element_write(cell->basic, term.first, term.second, bytes);
            exclusive_or(bytes, to, element_extent(cell->basic));
        }
        total = rank ? fold(cell->op, total, term) : term;
    }
    if (cell->op != CORALE_OP_USER)
        element_write(cell->basic, total.first, total.second, to);
}

void pattern_init(struct pattern *pattern, const struct cell *cell, int rank, int ranks)
{
    bool reduces = cell_traits(cell)->reduces;
    int terms = cell->collective == CORALE_SCAN ? rank + 1 : cell->collective == CORALE_EXSCAN ? rank : ranks;
    memset(pattern, 0, sizeof *pattern);
    pattern->stride = stride_of(cell);
    for (unsigned i = 0; i < 2 * PERIOD; i++) {
        unsigned position = i % PERIOD;
        size_t at = i * pattern->stride;
        struct number own = reduces ? operand(cell->op, (unsigned)rank, (unsigned)ranks, position)
                                    : (struct number){position, PERIOD - position};
        element_write(cell->basic, own.first, own.second, pattern->input + at);
        element_mask(cell->basic, pattern->mask + at);
        if (reduces)
            write_result(cell, (unsigned)terms, (unsigned)ranks, position, pattern->result + at);
    }
    if (!reduces)
        memcpy(pattern->result, pattern->input, sizeof pattern->result);
    pattern->padded = memchr(pattern->mask, 0, pattern->stride) != NULL;
}

static size_t next_piece(const struct pattern *pattern, size_t done, size_t count)
{
    return (count - done < PERIOD ? count - done : PERIOD) * pattern->stride;
}

void pattern_fill(const struct pattern *pattern, unsigned char *to, size_t count, size_t phase)
{
    const unsigned char *from = pattern->input + phase % PERIOD * pattern->stride;
    for (size_t done = 0; done < count; done += PERIOD)
        memcpy(to + done * pattern->stride, from, next_piece(pattern, done, count));
}

static bool differs(const struct pattern *pattern, const unsigned char *got, const unsigned char *want, size_t bytes)
{
    if (!pattern->padded)
        return memcmp(got, want, bytes) != 0;
    unsigned char difference = 0;
    for (size_t i = 0; i < bytes; i++)
        difference |= (got[i] ^ want[i]) & pattern->mask[i];
    return difference != 0;
}

bool pattern_matches(const struct pattern *pattern, const unsigned char *got, size_t count, size_t phase)
{
    const unsigned char *want = pattern->result + phase % PERIOD * pattern->stride;
    for (size_t done = 0; done < count; done += PERIOD)
        if (differs(pattern, got + done * pattern->stride, want, next_piece(pattern, done, count)))
            return false;
    return true;
}
