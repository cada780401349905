/* The ops of a trial, as arithmetic on packed bytes and as MPI ops. */
#pragma once

#include "layout.h"
#include "trial.h"

/* right = left op right. A built-in op works on signed integers of `width` bytes, a user op byte by byte. */
void fold(enum op op, size_t width, const uint8_t *left, uint8_t *right, size_t bytes);

/* `layout` must outlive the calls that use the op. */
MPI_Op folding_open(enum op op, const struct layout *layout);
void folding_close(enum op op, MPI_Op handle);
