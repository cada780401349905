/* The CPUs that this process may use, and where ranks go on them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum binding { BINDING_COMPACT, BINDING_SPREAD, BINDING_NONE };

const char *binding_name(size_t binding);

int cores_count(void);
/* Whether it is bound to some of the machine's CPUs. */
bool cores_are_confined(void);
/* The most CPUs that share a last-level cache and a NUMA node. */
int cores_cpus_per_group(void);
/* Whether that many ranks cannot all run at once, given the CPUs and any quota. */
bool cores_are_crowded(int ranks);
/* The most ranks that get a core each, and that a job can have. At least 1. */
int cores_usable(void);
/* The kernel's number of the rank's CPU, or UNBOUND. Second hardware threads are used last. */
int cores_cpu(enum binding binding, int rank, int ranks);
