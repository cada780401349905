/* One side of a collective: its memory, the arguments that describe it, and what it should come to hold. */
#pragma once

#include "issue.h"
#include "layout.h"

struct shape {
    uint64_t type_seed, place_seed;
    const struct layout *unit;
    int granule; /* a derived type holds a divisor of it; 0 for the unit's own type */
    int ranks;
    int blocks;          /* 0 where the call ignores this side, which then has only null arguments */
    const size_t *units; /* in each block */
    bool scattered;      /* the blocks lie in any order, with gaps, also before the base */
    bool typed;          /* each has its own type, and offsets are in bytes */
};

struct buffer {
    struct side_arguments arguments;
    int blocks, types;
    struct layout *layouts;
    ptrdiff_t *starts; /* of each block in `memory` */
    size_t bytes;
    uint8_t *memory, *expected;
    bool from_mpi;
};

void buffer_create(struct buffer *buffer, const struct shape *shape);
void buffer_free(struct buffer *buffer);

/* These take packed bytes. What is written is also expected to stay. */
void buffer_write(struct buffer *buffer, int block, const uint8_t *packed);
void buffer_expect(struct buffer *buffer, int block, const uint8_t *packed);
void buffer_expect_at_start(struct buffer *buffer, size_t bytes, const uint8_t *packed);
/* Accepts what the blocks now hold, where MPI leaves that undefined. The gaps still count. */
void buffer_expect_any_data(struct buffer *buffer);
bool buffer_is_as_expected(const struct buffer *buffer);
