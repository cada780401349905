/* The reduction kernels. kernels.c is compiled once for each instruction set. */
#pragma once

#include "shmem/base.h"

/* to[i] = left[i] op right[i] on packed elements of any alignment. `echo`, unless it is NULL,
 * gets the result too. Each may be exactly either source. `far`, unless it is NULL, is the source that another core has
 * written: see copy.h. */
typedef void combine_kernel(void *to, void *echo, const void *left, const void *right, size_t count, const char *far);

/* Between a 16-bit float and fp32. Narrowing rounds to nearest, ties to even. */
struct half_kernels {
    void (*widen)(void *floats, const void *halves, size_t count);
    void (*narrow)(void *halves, const void *floats, size_t count);
};

/* All sets give the same bits. */
struct kernels {
    const char *name;
    combine_kernel *combine[CORALE_BASICS][CORALE_OP_USER]; /* NULL where the op does not apply */
    struct half_kernels fp16, bf16;
};

extern const struct kernels kernels_baseline, kernels_avx2, kernels_avx512;

/* For a value of the `kernels` setting. NULL if this CPU cannot run them. */
const struct kernels *kernels_for(size_t choice);
const struct kernels *kernels_chosen(void);

INLINE bool basic_is_half(unsigned basic)
{
    return basic == CORALE_BASIC_FP16 || basic == CORALE_BASIC_BF16;
}

INLINE const struct half_kernels *kernels_halves(const struct kernels *kernels, unsigned basic)
{
    return basic == CORALE_BASIC_FP16 ? &kernels->fp16 : &kernels->bf16;
}
