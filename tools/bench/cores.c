#include "cores.h"

#include "cli.h"
#include "lasting.h"
#include "worker/board.h"

#include <corale_lab.h>

#include <hwloc.h>
#include <unistd.h>

static struct {
    int *at; /* the first thread of every core, then the second, and so on */
    size_t count;
    int cores;
    int per_group;
    double quota;
} cpus;

const char *binding_name(size_t binding)
{
    static const char *const names[] = {"compact", "spread", "none", NULL};
    return names[binding];
}

static void add_threads(hwloc_topology_t topology, unsigned index)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core));) {
        hwloc_obj_t thread = hwloc_get_obj_inside_cpuset_by_type(topology, core->cpuset, HWLOC_OBJ_PU, index);
        if (thread)
            APPEND(cpus, (int)thread->os_index);
    }
}

static void load(void)
{
    if (cpus.count)
        return;
    hwloc_topology_t topology = NULL;
    hwloc_bitmap_t mask = hwloc_bitmap_alloc();
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0 ||
        hwloc_get_cpubind(topology, mask, HWLOC_CPUBIND_THREAD) != 0 || hwloc_topology_restrict(topology, mask, 0) != 0)
        cli_fail("hwloc cannot describe this machine: %m");
    add_threads(topology, 0);
    cpus.cores = (int)cpus.count;
    for (unsigned index = 1; (int)cpus.count < hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU); index++)
        add_threads(topology, index);
    for (hwloc_obj_t node = NULL; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        hwloc_obj_t cache = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_L3CACHE, NULL);
        do {
            hwloc_bitmap_and(mask, node->cpuset, (cache ?: node)->cpuset);
            cpus.per_group = hwloc_bitmap_weight(mask) > cpus.per_group ? hwloc_bitmap_weight(mask) : cpus.per_group;
        } while (cache && (cache = cache->next_cousin));
    }
    hwloc_bitmap_free(mask);
    hwloc_topology_destroy(topology);
    corale_machine machine;
    cli_check(corale_machine_describe(&machine));
    cpus.quota = machine.cpu_quota;
}

int cores_count(void)
{
    load();
    return cpus.cores;
}

bool cores_are_confined(void)
{
    load();
    return (long)cpus.count < sysconf(_SC_NPROCESSORS_ONLN);
}

int cores_cpus_per_group(void)
{
    load();
    return cpus.per_group;
}

bool cores_are_crowded(int ranks)
{
    load();
    return ranks > (int)cpus.count || (cpus.quota > 0 && ranks > cpus.quota);
}

int cores_usable(void)
{
    int ranks = cores_count() < MAX_RANKS ? cores_count() : MAX_RANKS;
    while (ranks > 1 && cores_are_crowded(ranks))
        ranks--;
    return ranks;
}

int cores_cpu(enum binding binding, int rank, int ranks)
{
    load();
    if (binding == BINDING_NONE || ranks > (int)cpus.count)
        return UNBOUND;
    return cpus.at[binding == BINDING_SPREAD && ranks < cpus.cores ? rank * cpus.cores / ranks : rank];
}
