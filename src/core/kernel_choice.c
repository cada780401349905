#include "core/kernels.h"

#include "core/settings.h"
#include "shmem/cpu.h"

#include <corale_lab.h>

const struct kernels *kernels_for(size_t choice)
{
    static const struct kernels *const sets[INSTRUCTION_SETS] = {FOR_EACH_SET(kernels_)};
    size_t widest = cpu_widest_set();
    size_t set = choice ? choice - 1 : widest; /* the first choice is `auto` */
    return set <= widest ? sets[set] : NULL;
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
