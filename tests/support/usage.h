/* What this process holds, as the kernel tells it. */
#pragma once

#include <stddef.h>

/* The pages of its arena. */
size_t usage_shared_bytes(void);
/* A line of /proc/self/status, such as "RssAnon", in bytes. */
size_t usage_status_bytes(const char *key);
size_t usage_descriptors(void);
/* Live blocks from malloc; 0 under a sanitizer, which checks for leaks itself. */
size_t usage_heap_bytes(void);
