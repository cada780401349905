/* An op bound to a type: folds packed vectors. */
#pragma once

#include "core/kernels.h"
#include "core/scratch.h"
#include "core/type.h"

struct reducer {
    combine_kernel *combine; /* NULL for a user op */
    size_t element;          /* packed bytes; vectors split only at its multiples */
    const corale_type *type;
    const struct kernels *kernels;
    corale_op op;
    struct scratch *workspace; /* for folding with a user op; it lasts the whole call, as it may be large and sparse */
};

/* reducer_fold, for two sources or more. */
bool reducer_fold_many(const struct reducer *reducer, void *to, const char *const *sources, int count, size_t bytes)
    PRIVATE_API(reducer_fold_many);

/* Like reducer_fold. It pulls source i ahead if bit i of `far` is set, and writes the result over it too, while that is
 * in cache, if bit i of `echoes` is. A lone source is then only spent, and does not keep its bytes. */
bool reducer_fold_posts(const struct reducer *reducer, char *to, const char *const *sources, int count, size_t bytes,
                        uint64_t far, uint64_t echoes) PRIVATE_API(reducer_fold_posts);

INLINE size_t elements_in(size_t bytes, size_t element)
{
    return LIKELY((element & (element - 1)) == 0) ? bytes >> __builtin_ctzl(element) : bytes / element;
}

INLINE size_t reducer_elements(const struct reducer *reducer, size_t bytes)
{
    return elements_in(bytes, reducer->element);
}

/* The cases that take one pass. False if this is none of them. */
INLINE bool reducer_fold_simply(const struct reducer *reducer, void *to, const char *const *sources, int count,
                                size_t bytes)
{
    if (count == 2 && reducer->combine)
        reducer->combine(to, NULL, sources[0], sources[1], reducer_elements(reducer, bytes), NULL);
    else if (count != 1)
        return false;
    else if (to != sources[0])
        copy_bytes(to, sources[0], bytes);
    return true;
}

/* to = sources[0] op sources[1] op ..., in that order. `to` may be exactly one of the sources.
 * False if a user op's working memory could not be had. */
INLINE bool reducer_fold(const struct reducer *reducer, void *to, const char *const *sources, int count, size_t bytes)
{
    return reducer_fold_simply(reducer, to, sources, count, bytes) ||
           reducer_fold_many(reducer, to, sources, count, bytes);
}
