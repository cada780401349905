/* What this CPU can do. The copy loops and the reduction kernels are compiled once for each instruction set. */
#pragma once

#include "shmem/base.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum instruction_set { SET_BASELINE, SET_AVX2, SET_AVX512, INSTRUCTION_SETS };

#if defined(__x86_64__)
#define FOR_EACH_SET(prefix) &prefix##baseline, &prefix##avx2, &prefix##avx512
#else
#define FOR_EACH_SET(prefix) &prefix##baseline
#endif

/* The CPU has all narrower ones too. */
INLINE enum instruction_set cpu_widest_set(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return SET_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return SET_AVX2;
#endif
    return SET_BASELINE;
}

/* Whether spending pays: see copy.h. */
INLINE bool cpu_likes_spending(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}

/* Whether string moves pay: see copy.h. They do from Zen 5 on. */
INLINE bool cpu_likes_strings(void)
{
#if defined(__x86_64__)
    enum { ZEN_5 = 0x1a, EXTENDED = 0xf };
    unsigned signature = 0;
    unsigned unused = 0;
    __builtin_cpu_init();
    __get_cpuid(1, &signature, &unused, &unused, &unused);
    return __builtin_cpu_is("amd") && EXTENDED + (signature >> 20 & 0xff) >= ZEN_5;
#else
    return false;
#endif
}
