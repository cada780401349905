/* Seeded numbers (SplitMix64), the same on every rank and in every run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t scramble(uint64_t a, uint64_t b)
{
    uint64_t x = a + (b + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t draw(uint64_t *state)
{
    return *state = scramble(*state, 0);
}

static inline size_t below(uint64_t *state, size_t limit)
{
    return draw(state) % limit;
}

static inline bool one_in(uint64_t *state, size_t odds)
{
    return below(state, odds) == 0;
}

/* From 0 to `most`, with every order of magnitude about as likely. */
static inline size_t any_magnitude(uint64_t *state, size_t most)
{
    size_t halvings = below(state, (size_t)(64 - __builtin_clzl(most | 1)));
    return below(state, (most >> halvings) + 1);
}

#define PICK(state, array) ((array)[below(state, sizeof(array) / sizeof *(array))])
