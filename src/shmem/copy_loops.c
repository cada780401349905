/* The loops behind copy.h. The build names their table with COPY_LOOPS. */
#include "shmem/copy.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* A vector wider than the registers would be moved through the stack. */
typedef long long vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

#if defined(__AVX512F__)
#define STREAMING_STORE _mm512_stream_si512
#elif defined(__AVX2__)
#define STREAMING_STORE _mm256_stream_si256
#else
#define STREAMING_STORE _mm_stream_si128
#endif

struct line {
    vector part[LINE / sizeof(vector)];
};

#define UNROLLED _Pragma("GCC unroll 4")

INLINE struct line load(const char *from)
{
    struct line line;
    UNROLLED for (size_t i = 0; i < COUNT_OF(line.part); i++) line.part[i] = ((const vector *)from)[i];
    return line;
}

/* The barrier keeps the parts in order, and the loops from being turned back into memcpy. */
INLINE void store(char *to, struct line line)
{
    UNROLLED for (size_t i = 0; i < COUNT_OF(line.part); i++)
    {
        ((vector *)to)[i] = line.part[i];
        __asm__ volatile("" ::: "memory");
    }
}

/* `to` is aligned. Sanitizers do not see streaming stores. */
INLINE void streaming_store(char *to, struct line line)
{
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
    UNROLLED for (size_t i = 0; i < COUNT_OF(line.part); i++)
        STREAMING_STORE((void *)(to + i * sizeof(vector)), line.part[i]);
#else
    store(to, line);
#endif
}

#define FOR_EACH_STREAM UNROLLED for (size_t stream = 0; stream < STREAMS; stream++)

/* The extras of a copy. Those that are NULL or false are compiled away. */
struct extras {
    const char *far;    /* one of the two ranges, which another core has written */
    char *also;         /* a second destination */
    const char *refill; /* what takes the place of the source */
    bool spends;
    bool past_cache;
};

INLINE void put_line(char *to, char *from, size_t at, struct line line, struct extras extras)
{
    if (extras.refill)
        store(from + at, load(extras.refill + at));
    if (extras.past_cache)
        streaming_store(to + at, line);
    else
        store(to + at, line);
    if (extras.also)
        store(extras.also + at, line);
    spend(from + at, extras.spends);
}

/* Copies from `start` on, and returns how far it came: to less than STREAMS lines short of `end`, or nowhere. */
INLINE size_t copy_streams(char *to, char *from, size_t start, size_t end, struct extras extras)
{
    size_t length = (end - start) / LINE / STREAMS * LINE;
    for (size_t at = start; at < start + min_size(length, STREAM_AHEAD); at += LINE)
        FOR_EACH_STREAM pull(extras.far + stream * length + at, LINE);
    for (size_t at = start; at < start + length; at += LINE) {
        struct line lines[STREAMS];
        if (at + STREAM_AHEAD < start + length)
            FOR_EACH_STREAM pull(extras.far + stream * length + at + STREAM_AHEAD, LINE);
        FOR_EACH_STREAM lines[stream] = load(from + stream * length + at);
        FOR_EACH_STREAM put_line(to, from, stream * length + at, lines[stream], extras);
    }
    return start + STREAMS * length;
}

/* Copies from `at` on while there is a line left to pull ahead. Returns how far it came. */
INLINE size_t copy_behind(char *to, char *from, size_t at, size_t bytes, struct extras extras, bool closely)
{
    for (size_t next = closely ? CLOSE_AHEAD : SHORT_AHEAD; next < bytes; next += LINE, at += LINE) {
        if (closely)
            pull_close(extras.far + next, LINE);
        else
            pull(extras.far + next, LINE);
        put_line(to, from, at, load(from + at), extras);
    }
    return at;
}

/* The stores between the two ends are aligned. The ends are read before the loops can spend their bytes. */
INLINE void copy(char *to, char *from, size_t bytes, struct extras extras)
{
    size_t at = LINE - (uintptr_t)to % (extras.far ? LINE : sizeof(vector));
    size_t last = bytes - LINE;
    bool closely = extras.far && pulls_close();
    bool in_streams = extras.far && !closely && bytes > PULL_AHEAD;
    if (closely)
        pull_close(extras.far, min_size(bytes, CLOSE_AHEAD));
    else if (in_streams)
        pull(extras.far + last, LINE);
    else if (extras.far)
        pull(extras.far, min_size(bytes, SHORT_AHEAD));
    put_line(to, from, 0, load(from), (struct extras){.also = extras.also});
    if (closely)
        at = copy_behind(to, from, at, bytes, extras, true);
    else if (in_streams)
        at = copy_streams(to, from, at, last, extras);
    else if (extras.far)
        at = copy_behind(to, from, at, bytes, extras, false);
    struct line end = load(from + last);
    for (; at < last; at += LINE)
        put_line(to, from, at, load(from + at), extras);
    put_line(to, from, last, end, (struct extras){.also = extras.also});
}

#define NOT_NULL __attribute__((nonnull))

NOT_NULL static void pulling(void *to, const void *from, size_t bytes, const void *far)
{
    copy(to, (char *)from, bytes, (struct extras){.far = far});
}

static void plainly(void *to, const void *from, size_t bytes)
{
    if (is_string_move(bytes, STRING_LEAST))
        string_move(to, from, bytes);
    else if (bytes < (size_t)128 * KIB)
        copy(to, (char *)from, bytes, (struct extras){0});
    else /* it overflows the second-level cache */
        pulling(to, from, bytes, to);
}

NOT_NULL static void twice(void *to, void *also, const void *from, size_t bytes)
{
    copy(to, (char *)from, bytes, (struct extras){.also = also});
}

NOT_NULL static void spending(void *to, void *from, size_t bytes)
{
    copy(to, from, bytes, (struct extras){.far = from, .spends = true});
    /* The ends may be most of a short block. A line that lies only partly in it has another reader. */
    size_t first = -(uintptr_t)from % LINE;
    size_t end = bytes - ((uintptr_t)from + bytes) % LINE;
    if (first < end) {
        spend((char *)from + first, 1);
        spend((char *)from + end - LINE, 1);
    }
}

NOT_NULL static void replacing(char *to, char *middle, const char *from, size_t bytes)
{
    struct extras extras = {.far = middle, .refill = from};
    bool closely = pulls_close();
    if (closely)
        pull_close(middle, min_size(bytes, CLOSE_AHEAD));
    size_t at = closely ? copy_behind(to, middle, 0, bytes, extras, true) : copy_streams(to, middle, 0, bytes, extras);
    for (; at + LINE <= bytes; at += LINE)
        put_line(to, middle, at, load(middle + at), extras);
    char rest[LINE];
    memcpy(rest, middle + at, bytes - at);
    memcpy(middle + at, from + at, bytes - at);
    memcpy(to + at, rest, bytes - at);
}

NOT_NULL static void past_cache(void *to, const void *from, size_t bytes, bool spends)
{
    if (bytes <= PULL_AHEAD)
        memcpy(to, from, bytes);
    else
        copy(to, (char *)from, bytes, (struct extras){.far = from, .spends = spends, .past_cache = true});
#if defined(__x86_64__)
    _mm_sfence(); /* streaming stores are not ordered with a later release */
#endif
}

const struct copy_loops COPY_LOOPS = {plainly, twice, pulling, spending, replacing, past_cache, sizeof(vector) == LINE};
