#include "shmem/copy.h"

extern const struct copy_loops copy_loops_baseline, copy_loops_avx2, copy_loops_avx512;

const struct copy_loops *copy_loops = &copy_loops_baseline;
_Atomic bool copy_uses_strings;

void copy_use(enum instruction_set set)
{
    static const struct copy_loops *const sets[INSTRUCTION_SETS] = {FOR_EACH_SET(copy_loops_)};
    copy_loops = sets[set];
}

__attribute__((constructor)) static void use_widest(void)
{
    copy_use(cpu_widest_set());
}
