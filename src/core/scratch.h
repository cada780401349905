/* Private working memory. Between calls, large pieces lie on one shelf for the whole process: idle
 * communicators hold none, and a busy one does not fault its pages in again. Thread-safe. */
#pragma once

#include "shmem/base.h"

/* All zeros is an empty one. */
struct scratch {
    char *data;
    size_t bytes;
};

/* Loses the content. False: no memory. */
bool scratch_fit(struct scratch *scratch, size_t bytes) PRIVATE_API(scratch_fit);
/* At the end of a call: keeps only a small piece. */
void scratch_shelve(struct scratch *scratch) PRIVATE_API(scratch_shelve);
void scratch_free(struct scratch *scratch) PRIVATE_API(scratch_free);
