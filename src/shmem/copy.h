/* Copying into and out of shared memory. The ranges never overlap.
 *
 * On AMD's CPUs, a core that reads another's modified line takes the line with it. If it leaves the line
 * clean, the writer's next store to it is several times slower than if it has modified it, and such stores
 * do not overlap. So the only reader of a range "spends" it: it stores to each line that it has read.
 *
 * A good string move instruction writes whole lines without fetching them first. That beats any loop on a long
 * range, and nobody needs to spend lines that will be written so. */
#pragma once

#include "shmem/cpu.h"

#include <stdatomic.h>
#include <string.h>

/* A core can await only a few lines in its first-level cache, and many more in its second. So lines that another
 * core has written are pulled into the second before their use, at most this many bytes at once. */
enum { PULL_AHEAD = 4 * KIB };
/* Lines cross faster from several pages at a time. So a longer range is read as streams, each pulled less far. */
enum { STREAMS = 3, SMALL_PAGE = 4 * KIB };
/* For the files that are built for each instruction set. Older cores can await fewer lines, and stall on more. */
#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64, STREAM_AHEAD = 8 * LINE, SHORT_AHEAD = PULL_AHEAD };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32, STREAM_AHEAD = 4 * LINE, SHORT_AHEAD = 16 * LINE };
#else
enum { VECTOR_BYTES = 16, STREAM_AHEAD = 4 * LINE, SHORT_AHEAD = 16 * LINE };
#endif

INLINE void pull(const void *range, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch((const char *)range + at, 0, 2);
}

INLINE void pull_start(const void *range, size_t bytes)
{
    pull(range, min_size(bytes, PULL_AHEAD));
}

/* Fetches lines for writing. */
INLINE void own_lines(const void *start, size_t bytes)
{
    for (size_t line = 0; line < bytes; line += LINE)
        cpu_prefetch_for_write((const char *)start + line);
}

extern _Atomic bool copy_uses_strings PRIVATE_API(copy_uses_strings);

INLINE bool uses_strings(void)
{
    return atomic_load_explicit(&copy_uses_strings, memory_order_relaxed);
}

/* The shortest string moves: into another core's lines, and elsewhere. */
enum { STRING_TO_FAR = 56 * LINE, STRING_LEAST = 14 * KIB };

INLINE bool is_string_move(size_t bytes, size_t shortest)
{
    return bytes >= shortest && uses_strings();
}

/* A CPU with good string moves can also await many lines in its first-level cache. Its loops read in order, with a
 * window of lines pulled that close. They must be tight: each further instruction leaves room for fewer lines. */
enum { CLOSE_AHEAD = 40 * LINE };

INLINE bool pulls_close(void)
{
    return uses_strings();
}

INLINE void pull_close(const void *range, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LINE)
        __builtin_prefetch((const char *)range + at, 0, 3);
}

/* A string move fetches its destination after all, if that lies less than a line after the source within a page. */
INLINE bool string_would_fetch(const void *to, const void *from)
{
    return ((uintptr_t)to - (uintptr_t)from - 1) % SMALL_PAGE < LINE - 1;
}

/* Its stores come in any order, but all before a later one. Sanitizers do not see them. */
INLINE void string_move(void *to, const void *from, size_t bytes)
{
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#else
    memcpy(to, from, bytes);
#endif
}

/* The C library's copies lose to these once lines cross between cores. */
struct copy_loops {
    /* These four need at least a line. */
    void (*plainly)(void *to, const void *from, size_t bytes);
    void (*twice)(void *to, void *also, const void *from, size_t bytes);
    /* `far` is `from` or `to`: the one that another core wrote last. */
    void (*pulling)(void *to, const void *from, size_t bytes, const void *far);
    void (*spending)(void *to, void *from, size_t bytes);
    /* to <- middle <- from. `to` may be exactly `from`. */
    void (*replacing)(char *to, char *middle, const char *from, size_t bytes);
    /* Writes to memory without filling the cache, where the CPU can. */
    void (*past_cache)(void *to, const void *from, size_t bytes, bool spends);
    bool stores_whole_lines;
};

/* Those of the widest instruction set, unless copy_use has named another. */
extern const struct copy_loops *copy_loops PRIVATE_API(copy_loops);
void copy_use(enum instruction_set set);

/* Two overlapping moves of a fixed width cover any length from that width to twice it. */
INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

INLINE void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (LIKELY(bytes >= 8 && bytes <= 16))
        copy_ends(to, from, bytes, 8);
    else if (bytes > LINE)
        copy_loops->plainly(to, from, bytes);
    else if (bytes > 32)
        copy_ends(to, from, bytes, 32);
    else if (bytes > 16)
        copy_ends(to, from, bytes, 16);
    else if (bytes >= 4)
        copy_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_ends(to, from, bytes, 2);
    else if (bytes)
        copy_ends(to, from, bytes, 1);
}

/* Copies what another core has written. */
INLINE void copy_from_afar(void *to, const void *from, size_t bytes, bool spends)
{
    if (UNLIKELY(bytes <= LINE))
        copy_bytes(to, from, bytes);
    else if (spends)
        copy_loops->spending(to, (void *)from, bytes);
    else if (is_string_move(bytes, STRING_LEAST))
        string_move(to, from, bytes);
    else
        copy_loops->pulling(to, from, bytes, from);
}

INLINE void spend(void *range, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LINE)
        ((volatile char *)range)[at] = 0;
}
