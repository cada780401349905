/* Where a rank sits in the machine, from hwloc. */
#pragma once

#include "shmem/base.h"

enum { LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3, LEVELS };

/* At each level, a number that ranks in one object share. -1: the rank's binding spans several. */
struct seat {
    int32_t in[LEVELS];
};

/* Replaces this machine by an XML file or a synthetic description. Empty text brings it back. */
corale_status topology_pretend(const char *description);

/* From this process's binding to `cpus` CPUs, or on a pretended machine from `rank`. Loading hwloc takes milliseconds,
 * so a rank that is not bound, or whose team has only one possible tree, gets no seat. */
struct seat topology_own_seat(int rank, int ranks, int cpus);

/* The seat of a core, in hwloc's logical indexes. Core numbers wrap round. */
struct seat topology_core_seat(int core);

/* The real machine's last-level cache: one of them, and what a core has of it and of its second level. SIZE_MAX if
 * hwloc knows of none. */
struct cache {
    size_t whole, share;
};

struct cache topology_cache(void);

/* Of the real machine: the CPU model, in words with single blanks. */
const char *topology_machine_name(void);
