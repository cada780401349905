/* Copying into and out of shared memory. The ranges never overlap.
 *
 * On AMD's CPUs, a core that reads another's modified line takes the line with it. If it leaves the line
 * clean, the writer's next store to it is several times slower than if it has modified it, and such stores
 * do not overlap. So the only reader of a range "spends" it: it stores to each line that it has read. */
#pragma once

#include "shmem/base.h"

#include <string.h>

/* For at least a line. The C library's string moves lose to these loops once lines cross between cores. */
void copy_lines(void *to, const void *from, size_t bytes) PRIVATE_API(copy_lines);
void copy_and_spend_lines(void *to, void *from, size_t bytes);
/* Writes to memory without filling the cache, where the CPU can. Any length. */
void copy_past_cache(void *to, const void *from, size_t bytes, bool spends);
/* to <- middle <- from, in one pass. `to` may be exactly `from`. */
void copy_and_replace(void *to, void *middle, const void *from, size_t bytes);

/* Two overlapping moves of a fixed width cover any length from that width to twice it. */
INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

INLINE void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (bytes > LINE)
        copy_lines(to, from, bytes);
    else if (bytes > 32)
        copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_ends(to, from, bytes, 2);
    else if (bytes)
        copy_ends(to, from, bytes, 1);
}

INLINE void spend(void *range, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LINE)
        ((volatile char *)range)[at] = 0;
}

/* Whether spending pays on this CPU. */
bool spending_pays(void);
