/* Counts what one collective moves between caches on a simulated node.
 *
 * A rank fetches a line when it reads one that it has not read or written since the last write. The line
 * comes from the nearest rank that has it, and caches never overflow. Polls that fail are not counted, nor is
 * a writer's request for ownership. */
#pragma once

#include "core/topology.h"

struct machine_kind {
    const char *name;
    const char *topology;
    double latency[LEVELS + 1]; /* ns, of a fetch that first crosses that level's border, or none */
};

extern const struct machine_kind epyc, xeon;

/* Of one call, with all ranks starting together. */
struct traffic {
    const char *algorithm;
    double path;                  /* fetches on the longest chain, if each rank does its own one after another */
    double polled;                /* the most flag lines that one rank fetches */
    double fetched;               /* the most bytes that one rank fetches */
    double crossing[LEVELS];      /* bytes that enter packages, NUMA nodes and L3 caches, in all */
    double most_entering[LEVELS]; /* and the most that enter one */
    double model_ns;              /* see fetch() in traffic.c: for comparing choices, and no measurement */
};

/* Under the current settings. Ranks fill the machine's cores in order. `bytes` is a multiple of 8, and the
 * size of every block in a v collective. */
struct traffic traffic_count(const struct machine_kind *kind, int ranks, corale_collective collective, size_t bytes);
/* An alltoallv between the neighbours in a periodic grid. The list of its sides ends with 0. */
struct traffic traffic_count_halo(const struct machine_kind *kind, const int *grid, size_t bytes);
