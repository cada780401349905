/* The limits of this process's cgroups, of either version. */
#pragma once

#include "shmem/base.h"

struct quota {
    double cpus;    /* 0 if there is none */
    uint64_t group; /* equal among the processes of a machine that share it */
};

/* The tightest. */
struct quota cgroups_cpu_quota(void);
/* The lowest, or SIZE_MAX. */
size_t cgroups_memory_limit(void);
