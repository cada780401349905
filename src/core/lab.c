/* The views of corale_lab.h into machines, plans and teams. */
#include "core/form.h"
#include "core/lane.h"
#include "core/settings.h"
#include "core/survey.h"
#include "shmem/cgroups.h"

#include <corale_lab.h>

#include <stdlib.h>
#include <unistd.h>

enum { MAX_PLANNED_RANKS = 4096 };

struct corale_plan {
    corale_team *team; /* as rank 0 sees it */
    int fan_out;
    struct seat seats[];
};

corale_status corale_machine_describe(corale_machine *machine)
{
    const struct segment *arena = NULL;
    if (!machine)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_machine_describe: `machine` is NULL");
    corale_status status = form_open_arena(&arena);
    *machine = (corale_machine){survey_get()->name, kernels_chosen()->name, process_affinity().cpus,
                                cgroups_cpu_quota().cpus, status == CORALE_OK && arena->in_dev_shm};
    return status;
}

size_t corale_machine_memory(void)
{
    return min_size((size_t)sysconf(_SC_PHYS_PAGES) * segment_page(), cgroups_memory_limit());
}

corale_status corale_plan_create(int ranks, corale_plan **plan)
{
    if (!plan || ranks < 1 || ranks > MAX_PLANNED_RANKS)
        return FAIL(CORALE_ERR_ARGUMENT, "a plan has 1 to %d ranks, not %d", MAX_PLANNED_RANKS, ranks);
    corale_status status = corale_settings_check();
    if (status != CORALE_OK)
        return status;
    corale_plan *made = malloc(sizeof *made + (size_t)ranks * sizeof *made->seats);
    if (!made)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    for (int rank = 0; rank < ranks; rank++)
        made->seats[rank] = topology_core_seat(rank);
    made->fan_out = (int)settings_get()->fan_out;
    bool crowded = settings_get()->crowded == ANSWER_YES;
    made->team = team_allocate(0, ranks, (struct manners){.crowding = crowded ? CROWDING_CPUS : CROWDING_NONE});
    if (!made->team || !team_plan(made->team, made->seats)) {
        corale_plan_free(made);
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }
    *plan = made;
    return CORALE_OK;
}

static bool find_parent(const corale_plan *plan, int rank, int root, int radix, int *parent)
{
    struct tree *tree = tree_create(plan->team->size, rank, plan->seats, radix);
    if (!tree)
        return false;
    int ranks[tree->most_members];
    int bounds[tree->most_members + 1];
    struct family family = {.ranks = ranks, .bounds = bounds};
    tree_family(tree, root, &family);
    *parent = family.parent;
    free(tree);
    return true;
}

corale_status corale_plan_seat(const corale_plan *plan, int rank, int root, corale_seat *seat)
{
    if (!plan || !seat || rank < 0 || root < 0 || rank >= plan->team->size || root >= plan->team->size)
        return FAIL(CORALE_ERR_ARGUMENT, "the plan has no rank %d or no root %d", rank, root);
    const int32_t *in = plan->seats[rank].in;
    *seat = (corale_seat){.package = in[LEVEL_PACKAGE], .numa = in[LEVEL_NUMA], .l3 = in[LEVEL_L3]};
    if (!find_parent(plan, rank, root, plan->team->radix, &seat->fan_in_parent) ||
        !find_parent(plan, rank, root, plan->fan_out, &seat->fan_out_parent))
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    return CORALE_OK;
}

const char *corale_plan_algorithm(const corale_plan *plan, corale_collective collective, size_t bytes)
{
    if (!plan || (size_t)collective >= CORALE_COLLECTIVES)
        return NULL;
    const corale_team *team = plan->team;
    bool sized = !is_one_of(collective, UNEVEN | ONLY(CORALE_BARRIER));
    struct shape shape = {collective, sized ? bytes : 0, is_one_of(collective, REDUCTIONS) ? sizeof(double) : 1,
                          team->chunk, (size_t)team->size};
    return (team->size == 1 ? &algorithm_alone : choose(team->choices, &shape))->name;
}

void corale_plan_free(corale_plan *plan)
{
    if (plan && plan->team)
        team_release(plan->team);
    free(plan);
}

const char *corale_team_last_algorithm(const corale_team *team)
{
    return team && team->blocking->last_algorithm ? team->blocking->last_algorithm->name : NULL;
}

static corale_region region_of(const struct pooled *pooled)
{
    return pooled ? (corale_region){pooled->start, pooled->bytes} : (corale_region){NULL, 0};
}

void corale_team_regions(const corale_team *team, corale_region *control, corale_region *ring)
{
    *control = region_of(team ? team->blocking->local->control : NULL);
    *ring = region_of(team ? team->blocking->local->ring : NULL);
}
