#include "core/topology.h"

#include "shmem/error.h"

#include <hwloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const hwloc_obj_type_t object_types[LEVELS] = {
    [LEVEL_PACKAGE] = HWLOC_OBJ_PACKAGE, [LEVEL_NUMA] = HWLOC_OBJ_NUMANODE, [LEVEL_L3] = HWLOC_OBJ_L3CACHE};

static hwloc_topology_t pretended;
static hwloc_topology_t real; /* NULL if hwloc cannot read this machine: then all ranks form one group */
static char machine_name[128];
static struct cache cache = {SIZE_MAX, SIZE_MAX};

static hwloc_topology_t load(const char *description)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    /* Ranks confined to different cpusets must still number the objects alike. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    int refused = 0;
    if (!description) /* The x86 backend would hop over every core, disturbing the other ranks. */
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    else if (access(description, F_OK) == 0)
        refused = hwloc_topology_set_xml(topology, description);
    else
        refused = hwloc_topology_set_synthetic(topology, description);
    if (refused == 0 && hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

static struct seat seat_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    struct seat seat;
    for (int level = 0; level < LEVELS; level++) {
        hwloc_obj_t object = NULL;
        do
            object = cpus ? hwloc_get_next_obj_by_type(topology, object_types[level], object) : NULL;
        while (object && !hwloc_bitmap_isincluded(cpus, object->cpuset));
        seat.in[level] = object ? (int32_t)object->logical_index : -1;
    }
    return seat;
}

static void name_machine(void)
{
    hwloc_obj_t package = real ? hwloc_get_obj_by_type(real, HWLOC_OBJ_PACKAGE, 0) : NULL;
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    char text[96];
    char *rest = text;
    size_t used = 0;
    snprintf(text, sizeof text, "%s", model ? model : "unknown CPU");
    for (const char *word; (word = strsep(&rest, " \t#"));)
        if (*word)
            used += (size_t)snprintf(machine_name + used, sizeof machine_name - used, "%s ", word);
    snprintf(machine_name + used, sizeof machine_name - used, "x %d cores",
             real ? hwloc_get_nbobjs_by_type(real, HWLOC_OBJ_CORE) : 0);
}

static void measure_cache(void)
{
    hwloc_obj_t second = real ? hwloc_get_obj_by_type(real, HWLOC_OBJ_L2CACHE, 0) : NULL;
    hwloc_obj_t last = real ? hwloc_get_obj_by_type(real, HWLOC_OBJ_L3CACHE, 0) : NULL;
    if (!last || !last->attr->cache.size)
        return;
    int cores = hwloc_get_nbobjs_inside_cpuset_by_type(real, last->cpuset, HWLOC_OBJ_CORE);
    cache.whole = last->attr->cache.size;
    cache.share = cache.whole / (size_t)(cores > 1 ? cores : 1) + (second ? second->attr->cache.size : 0);
}

static void read_real_machine(void)
{
    real = load(NULL);
    measure_cache();
    name_machine();
}

static void need_real_machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_real_machine);
}

corale_status topology_pretend(const char *description)
{
    hwloc_topology_t topology = *description ? load(description) : NULL;
    if (*description && !topology)
        return FAIL(CORALE_ERR_SETTING,
                    "neither an hwloc XML file nor a synthetic description like 'package:2 l3:4 core:8 pu:1'");
    if (pretended)
        hwloc_topology_destroy(pretended);
    pretended = topology;
    return CORALE_OK;
}

struct seat topology_core_seat(int core)
{
    if (!pretended)
        need_real_machine();
    hwloc_topology_t topology = pretended ? pretended : real;
    if (!topology)
        return seat_of(NULL, NULL);
    hwloc_obj_type_t type = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) > 0 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    unsigned index = (unsigned)(core % hwloc_get_nbobjs_by_type(topology, type));
    return seat_of(topology, hwloc_get_obj_by_type(topology, type, index)->cpuset);
}

static bool spans_machine(int cpus)
{
    static _Atomic long online;
    if (!online)
        online = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus == online;
}

struct seat topology_own_seat(int rank, int ranks, int cpus)
{
    if (pretended)
        return topology_core_seat(rank);
    if (ranks <= 2 || spans_machine(cpus))
        return seat_of(NULL, NULL);
    need_real_machine();
    /* Asked each time: a process may bind itself, or fork, after its first use of corale. */
    hwloc_cpuset_t binding = real ? hwloc_bitmap_alloc() : NULL;
    bool known = binding && hwloc_get_cpubind(real, binding, HWLOC_CPUBIND_THREAD) == 0;
    struct seat seat = seat_of(real, known ? binding : NULL);
    hwloc_bitmap_free(binding);
    return seat;
}

struct cache topology_cache(void)
{
    need_real_machine();
    return cache;
}

const char *topology_machine_name(void)
{
    need_real_machine();
    return machine_name;
}
