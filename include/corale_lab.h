/* Looking inside corale: names, settings, plans and page placement, for tools and experiments.
 * Strings returned here belong to the library. */
#ifndef CORALE_LAB_H
#define CORALE_LAB_H

#include <corale.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Names: lower case; NULL past the last ---- */

CORALE_API const char *corale_collective_name(corale_collective collective);
CORALE_API const char *corale_basic_name(corale_basic basic);
CORALE_API const char *corale_op_name(corale_op_code code);
/* The algorithms that the `algorithm` setting and a tuning file can choose for a collective. */
CORALE_API const char *corale_algorithm_name(corale_collective collective, int index);
CORALE_API bool corale_op_applies(corale_op_code code, corale_basic basic);

/* ---- Settings ---- */

typedef struct corale_setting {
    const char *name;
    const char *initial; /* the default */
    const char *choices; /* separated by '|'; NULL for a number or free text */
    const char *help;
    bool agreed; /* all members of a team must have the same value */
} corale_setting;

CORALE_API const corale_setting *corale_setting_at(int index); /* NULL past the last */
/* The value in force, as text that lasts until the setting changes. NULL for an unknown name. */
CORALE_API const char *corale_get(const char *name);
/* Fails if a CORALE_* variable, or the tuning file that one names, is bad. */
CORALE_API corale_status corale_settings_check(void);

/* ---- This machine ---- */

typedef struct corale_machine {
    const char *name;    /* what a tuning file's `machine` line must say */
    const char *kernels; /* the instruction set of the reduction kernels in use */
    int cpus;            /* in this process's affinity mask */
    double cpu_quota;    /* in CPUs, from its cgroups; 0 if there is none */
    bool uses_dev_shm;   /* false: /dev/shm is absent, read-only or too small, and memfd is used */
} corale_machine;

CORALE_API corale_status corale_machine_describe(corale_machine *machine);
/* The bytes of memory that this process may use: the machine's, or its cgroups' limit. */
CORALE_API size_t corale_machine_memory(void);

/* ---- Plans: what a team would do, without forming it ---- */

typedef struct corale_plan corale_plan;

typedef struct corale_seat {
    int package, numa, l3; /* hwloc's logical indexes; -1 where the machine has no such object */
    int fan_in_parent;     /* -1 at the root */
    int fan_out_parent;
} corale_seat;

/* Rank r sits on core r of the machine in the `topology` setting, or of this one, wrapping round. */
CORALE_API corale_status corale_plan_create(int ranks, corale_plan **plan);
CORALE_API corale_status corale_plan_seat(const corale_plan *plan, int rank, int root, corale_seat *seat);
/* `bytes` is the vector of a bcast or reduction, and one rank's block of the others. */
CORALE_API const char *corale_plan_algorithm(const corale_plan *plan, corale_collective collective, size_t bytes);
CORALE_API void corale_plan_free(corale_plan *plan);

/* The algorithm of this rank's latest blocking call; NULL before the first. */
CORALE_API const char *corale_team_last_algorithm(const corale_team *team);

/* ---- Where pages really are ---- */

typedef struct corale_region {
    const void *start;
    size_t bytes;
} corale_region;

/* This rank's control block and ring for blocking calls. The ring is empty until a call has needed it. */
CORALE_API void corale_team_regions(const corale_team *team, corale_region *control, corale_region *ring);
/* Asks the kernel, and sets pages[n] to the number of the region's pages on NUMA node n < nodes. */
CORALE_API corale_status corale_region_nodes(corale_region region, size_t *pages, int nodes);

#ifdef __cplusplus
}
#endif

#endif
