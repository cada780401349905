/* Users' shared buffers: ranges of the arena that peers may read directly. Thread-safe. */
#pragma once

#include "shmem/placement.h"

/* The arena must be open. `limit` is for all live and kept buffers together. */
corale_status buffer_alloc(size_t bytes, size_t limit, struct placement placement, bool huge_pages, void **buffer);
/* False if `buffer` is not a live one. The latest freed buffers, of `keep` bytes in all, stay for buffer_alloc to
 * reuse. */
bool buffer_free(void *buffer, size_t keep);
