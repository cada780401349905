#include "core/kernels.h"

#include "core/settings.h"

#include <corale_lab.h>

const struct kernels *kernels_for(size_t choice)
{
    enum { AUTO, BASELINE, AVX2, AVX512, CHOICES };
    const struct kernels *usable[CHOICES] = {[BASELINE] = &kernels_baseline};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        usable[AVX2] = &kernels_avx2;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        usable[AVX512] = &kernels_avx512;
#endif
    for (size_t set = BASELINE; set < CHOICES; set++)
        if (usable[set])
            usable[AUTO] = usable[set];
    return usable[choice];
}

const struct kernels *kernels_chosen(void)
{
    return kernels_for(settings_get()->kernels);
}

bool corale_op_applies(corale_op_code code, corale_basic basic)
{
    if ((size_t)basic >= CORALE_BASICS || (size_t)code > CORALE_OP_USER)
        return false;
    return code == CORALE_OP_USER || kernels_baseline.combine[basic][code];
}
