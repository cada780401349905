#include "shmem/copy.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

/* A sanitizer's runtime is not ready when the loader picks among clones. */
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
#define WIDEST __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST
#endif

typedef char line_t __attribute__((vector_size(LINE), aligned(1), may_alias));

/* The stores between the two ends are aligned. The ends go first, since the loop may spend their bytes. */
INLINE void copy(char *to, char *from, size_t bytes, bool spends)
{
    size_t last = bytes - LINE;
    line_t tail = *(const line_t *)(from + last);
    *(line_t *)to = *(const line_t *)from;
    for (size_t at = LINE - (uintptr_t)to % LINE; at < last; at += LINE) {
        *(line_t *)(to + at) = *(const line_t *)(from + at);
        if (spends)
            *(volatile char *)(from + at) = 0;
        __asm__(""); /* or the compiler turns the loop back into memcpy */
    }
    *(line_t *)(to + last) = tail;
}

WIDEST static void copy_plainly(void *to, const void *from, size_t bytes)
{
    copy(to, (char *)from, bytes, false);
}

WIDEST static void copy_spending(void *to, void *from, size_t bytes)
{
    copy(to, from, bytes, true);
}

WIDEST static void copy_replacing(char *to, char *middle, const char *from, size_t bytes)
{
    size_t at = 0;
    for (; at + LINE <= bytes; at += LINE) {
        line_t arriving = *(const line_t *)(middle + at);
        *(line_t *)(middle + at) = *(const line_t *)(from + at);
        *(line_t *)(to + at) = arriving;
    }
    char rest[LINE];
    memcpy(rest, middle + at, bytes - at);
    memcpy(middle + at, from + at, bytes - at);
    memcpy(to + at, rest, bytes - at);
}

void copy_and_replace(void *to, void *middle, const void *from, size_t bytes)
{
    copy_replacing(to, middle, from, bytes);
}

void copy_lines(void *to, const void *from, size_t bytes)
{
    copy_plainly(to, from, bytes);
}

void copy_and_spend_lines(void *to, void *from, size_t bytes)
{
    copy_spending(to, from, bytes);
}

void copy_past_cache(void *to, const void *from, size_t bytes, bool spends)
{
    size_t at = 0;
#if defined(__x86_64__) && !defined(CORALE_SANITIZED)
    at = min_size(bytes, -(uintptr_t)to % LINE);
    memcpy(to, from, at);
    for (; at + LINE <= bytes; at += LINE) {
#pragma GCC unroll 4
        for (size_t part = at; part < at + LINE; part += sizeof(__m128i))
            _mm_stream_si128((__m128i *)((char *)to + part),
                             _mm_loadu_si128((const __m128i *)((const char *)from + part)));
        spend((char *)from + at, spends);
    }
    _mm_sfence(); /* streaming stores are not ordered with a later release */
#endif
    memcpy((char *)to + at, (const char *)from + at, bytes - at);
    spend((char *)from + at, spends ? bytes - at : 0);
}

bool spending_pays(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}
