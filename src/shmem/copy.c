#include "shmem/copy.h"

/* A sanitizer's runtime is not ready when the loader picks among clones. */
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
#define WIDEST __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST
#endif

typedef char line_t __attribute__((vector_size(LINE), aligned(1), may_alias));

#define LINE_AT(base, offset) (*(line_t *)((base) + (offset)))

/* Lines cross between distant cores faster from several pages at a time. */
enum { STREAMS = 3 };
#define FOR_EACH_STREAM _Pragma("GCC unroll STREAMS") for (size_t stream = 0; stream < STREAMS; stream++)

/* The extras of a copy. Those that are NULL or false are compiled away. */
struct extras {
    const char *far; /* one of the two ranges, which another core has written */
    char *also;      /* a second destination */
    bool spends;
};

INLINE void put_line(char *to, char *from, size_t at, const line_t *line, struct extras extras)
{
    LINE_AT(to, at) = *line;
    if (extras.also)
        LINE_AT(extras.also, at) = *line;
    if (extras.spends)
        *(volatile char *)(from + at) = 0;
}

/* Copies from `start` on, and returns how far it came: less than STREAMS lines short of `end`. */
INLINE size_t copy_streams(char *to, char *from, size_t start, size_t end, struct extras extras)
{
    size_t length = (end - start) / LINE / STREAMS * LINE;
    size_t ahead = PULL_AHEAD / STREAMS / LINE * LINE;
    for (size_t at = start; at < start + min_size(length, ahead); at += LINE)
        FOR_EACH_STREAM pull(extras.far + stream * length + at, LINE);
    for (size_t at = start; at < start + length; at += LINE) {
        line_t lines[STREAMS];
        if (at + ahead < start + length)
            FOR_EACH_STREAM pull(extras.far + stream * length + at + ahead, LINE);
        FOR_EACH_STREAM lines[stream] = LINE_AT(from, stream * length + at);
        FOR_EACH_STREAM put_line(to, from, stream * length + at, &lines[stream], extras);
    }
    return start + STREAMS * length;
}

/* The stores between the two ends are aligned. The ends are read before the loops can spend their bytes. */
INLINE void copy(char *to, char *from, size_t bytes, struct extras extras)
{
    size_t at = LINE - (uintptr_t)to % LINE;
    size_t last = bytes - LINE;
    bool in_streams = extras.far && bytes > PULL_AHEAD && bytes <= PULL_MOST;
    if (in_streams)
        pull(extras.far + last, LINE);
    else if (extras.far)
        pull_start(extras.far, bytes);
    line_t end = LINE_AT(from, 0);
    put_line(to, from, 0, &end, (struct extras){.also = extras.also});
    if (in_streams)
        at = copy_streams(to, from, at, last, extras);
    end = LINE_AT(from, last);
    for (; at < last; at += LINE) {
        line_t line = LINE_AT(from, at);
        put_line(to, from, at, &line, extras);
        __asm__(""); /* or the compiler turns the loop back into memcpy */
    }
    put_line(to, from, last, &end, (struct extras){.also = extras.also});
}

#define NOT_NULL __attribute__((nonnull))

WIDEST static void copy_plainly(void *to, const void *from, size_t bytes)
{
    copy(to, (char *)from, bytes, (struct extras){0});
}

WIDEST NOT_NULL static void copy_doubly(void *to, void *also, const void *from, size_t bytes)
{
    copy(to, (char *)from, bytes, (struct extras){.also = also});
}

WIDEST NOT_NULL static void copy_pulling(void *to, const void *from, size_t bytes, const void *far)
{
    copy(to, (char *)from, bytes, (struct extras){.far = far});
}

WIDEST NOT_NULL static void copy_spending(void *to, void *from, size_t bytes)
{
    copy(to, from, bytes, (struct extras){.far = from, .spends = true});
}

WIDEST static void copy_replacing(char *to, char *middle, const char *from, size_t bytes)
{
    size_t at = 0;
    pull_start(middle, bytes);
    for (; at + LINE <= bytes; at += LINE) {
        line_t arriving = LINE_AT(middle, at);
        LINE_AT(middle, at) = LINE_AT(from, at);
        LINE_AT(to, at) = arriving;
    }
    char rest[LINE];
    memcpy(rest, middle + at, bytes - at);
    memcpy(middle + at, from + at, bytes - at);
    memcpy(to + at, rest, bytes - at);
}

void copy_lines(void *to, const void *from, size_t bytes)
{
    copy_plainly(to, from, bytes);
}

void copy_lines_twice(void *to, void *also, const void *from, size_t bytes)
{
    copy_doubly(to, also, from, bytes);
}

void copy_far_lines(void *to, const void *from, size_t bytes, const void *far)
{
    copy_pulling(to, from, bytes, far);
}

void copy_and_spend_lines(void *to, void *from, size_t bytes)
{
    copy_spending(to, from, bytes);
}

void copy_and_replace(void *to, void *middle, const void *from, size_t bytes)
{
    copy_replacing(to, middle, from, bytes);
}

bool spending_pays(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}
