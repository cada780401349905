/* This process's one segment, and the ranges in it. Thread-safe. A forked child starts without an arena. */
#pragma once

#include "shmem/placement.h"
#include "shmem/segment.h"

/* Creates the arena on first use; later calls ignore the sizes. See segment_create. */
corale_status arena_open(size_t span, size_t room, const struct segment **segment);

/* Reserved, zeroed pages. `bytes` is a multiple of segment_page(). */
corale_status arena_alloc(size_t bytes, size_t alignment, struct placement placement, char **start);
void arena_free(char *start, size_t bytes);
/* From now on, a freed range keeps its pages for its next user. */
void arena_keep_pages(void) PRIVATE_API(arena_keep_pages);

/* Gives a range new, zeroed pages. After a failure it must not be touched again. */
corale_status arena_replace(char *start, size_t bytes, struct placement placement);

bool arena_holds(const void *start);
