/* copy_past_cache: streaming stores, as wide as the CPU has them. */
#include "shmem/copy.h"

#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
#include <immintrin.h>

/* `to` is aligned. Two streams keep more reads of memory under way than one. */
INLINE void stream_lines(char *to, char *from, size_t lines, bool spends, void (*stream_line)(char *, const char *))
{
    size_t half = lines / 2 * LINE;
    for (size_t at = 0; at < half; at += LINE) {
        stream_line(to + at, from + at);
        stream_line(to + half + at, from + half + at);
        spend(from + at, spends);
        spend(from + half + at, spends);
    }
    if (lines % 2)
        stream_line(to + 2 * half, from + 2 * half);
    _mm_sfence(); /* streaming stores are not ordered with a later release */
}

#define STREAMER(isa, vector, load, store)                                                                             \
    __attribute__((target(#isa))) static inline void line_with_##isa(char *to, const char *from)                       \
    {                                                                                                                  \
        _Pragma("GCC unroll 4") for (size_t at = 0; at < LINE; at += sizeof(vector))                                   \
            store((vector *)(to + at), load((const vector *)(from + at)));                                             \
    }                                                                                                                  \
    __attribute__((target(#isa))) static void lines_with_##isa(char *to, char *from, size_t lines, bool spends)        \
    {                                                                                                                  \
        stream_lines(to, from, lines, spends, line_with_##isa);                                                        \
    }

STREAMER(sse2, __m128i, _mm_loadu_si128, _mm_stream_si128)
STREAMER(avx2, __m256i, _mm256_loadu_si256, _mm256_stream_si256)
STREAMER(avx512f, __m512i, _mm512_loadu_si512, _mm512_stream_si512)

static void lines_past_cache(char *to, char *from, size_t lines, bool spends)
{
    if (__builtin_cpu_supports("avx512f"))
        lines_with_avx512f(to, from, lines, spends);
    else
        (__builtin_cpu_supports("avx2") ? lines_with_avx2 : lines_with_sse2)(to, from, lines, spends);
}
#else
static void lines_past_cache(char *to, char *from, size_t lines, bool spends)
{
    memcpy(to, from, lines * LINE);
    spend(from, spends ? lines * LINE : 0);
}
#endif

void copy_past_cache(void *to, const void *from, size_t bytes, bool spends)
{
    size_t start = min_size(bytes, -(uintptr_t)to % LINE);
    size_t end = bytes - (bytes - start) % LINE;
    memcpy(to, from, start);
    lines_past_cache((char *)to + start, (char *)from + start, (end - start) / LINE, spends);
    memcpy((char *)to + end, (const char *)from + end, bytes - end);
}
