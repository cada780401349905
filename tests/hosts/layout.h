/* A datatype, together with the place of each of its bytes as plain arithmetic finds it. */
#pragma once

#include "harness.h"

struct layout {
    MPI_Datatype handle;
    bool derived;
    size_t size;
    ptrdiff_t extent;
    ptrdiff_t low, high; /* the range of `places` */
    ptrdiff_t *places;   /* of each byte, in packed order */
};

/* For a predefined type without gaps. */
struct layout layout_of_named(MPI_Datatype handle);
struct layout layout_of_short_int(void);
struct layout layout_copy(const struct layout *named);

/* A committed type of `units` copies of `unit`, nested from random constructors. Its elements never overlap. */
struct layout layout_draw(uint64_t *random, const struct layout *unit, int units);
void layout_free(struct layout *layout);

/* Between `count` elements at `base` and their packed bytes. */
void layout_pack(const struct layout *layout, const uint8_t *base, size_t count, uint8_t *packed);
void layout_unpack(const struct layout *layout, uint8_t *base, size_t count, const uint8_t *packed);
