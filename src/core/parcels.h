/* Buffers that change hands with the posts in them.
 *
 * Where reading a line takes it from its writer (see copy.h), a ring buffer's lines cross twice for each post: to the
 * reader, and back when the buffer is filled again. A parcel stays with its only reader, who sends it on from its own
 * cache. A rank that has none left uses its ring.
 *
 * A parcel lies in the arena of the rank that first had it, and lasts as long as that rank's mailbox. */
#pragma once

#include "shmem/pool.h"

enum { PARCELS_EACH = 4 };

struct parcel {
    uint64_t place;
    size_t read; /* how much of it this rank has read and not spent */
};

/* A stack: the parcel that came last is the likeliest to be in cache. */
struct parcels {
    unsigned usable; /* those above it hold posts that this rank has yet to release */
    unsigned count;
    struct parcel *stack; /* room for all members' parcels */
    struct pooled *own;
};

INLINE void parcels_accept(struct parcels *parcels, struct parcel parcel)
{
    parcels->stack[parcels->count++] = parcel;
}

INLINE void parcels_release(struct parcels *parcels)
{
    parcels->usable = parcels->count;
}

INLINE struct parcel parcels_take(struct parcels *parcels)
{
    struct parcel parcel = parcels->stack[--parcels->usable];
    parcels->stack[parcels->usable] = parcels->stack[--parcels->count];
    return parcel;
}
