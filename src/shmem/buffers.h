/* Users' shared buffers: ranges of the arena that peers may read directly. Thread-safe. */
#pragma once

#include "shmem/placement.h"

/* The arena must be open. `limit` is for all live buffers together. */
corale_status buffer_alloc(size_t bytes, size_t limit, struct placement placement, bool huge_pages, void **buffer);
/* 0 if `buffer` did not come from buffer_alloc. */
size_t buffer_bytes(void *buffer);
/* False in that case. */
bool buffer_free(void *buffer);
