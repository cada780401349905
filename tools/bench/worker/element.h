/* The basic types as bytes, written out here so that no check rests on the code under test. */
#pragma once

#include <corale.h>

enum { MAX_EXTENT = 32 };

size_t element_size(corale_basic basic);
size_t element_extent(corale_basic basic);
/* Both numbers are from 0 to 2047, and must fit the type. `second` is the imaginary part or the index. */
void element_write(corale_basic basic, unsigned first, unsigned second, unsigned char *to);
/* Sets the bytes that carry the value, and leaves the padding. */
void element_mask(corale_basic basic, unsigned char *to);
