/* Copying into and out of shared memory. The ranges never overlap. */
#pragma once

#include "shmem/base.h"

#include <string.h>

/* Two overlapping moves of a fixed width cover any length from that width to twice it. */
INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

INLINE void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (bytes >= 8 && bytes <= 16)
        copy_ends(to, from, bytes, 8);
    else if (bytes >= 4 && bytes < 8)
        copy_ends(to, from, bytes, 4);
    else if (bytes)
        memcpy(to, from, bytes);
}

/* For lines that other cores have cached. */
INLINE void copy_to_shared(void *to, const void *from, size_t bytes)
{
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
    /* A string move overwrites whole lines without fetching them first. A later store cannot pass it. */
    if (bytes >= KIB) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
        return;
    }
#endif
    copy_bytes(to, from, bytes);
}
