/* One rank on each node reads the machine, and the others learn it from that one. */
#include "core/card.h"
#include "core/form.h"
#include "core/survey.h"
#include "support/suite.h"
#include "support/trial.h"

#include <hwloc.h>
#include <stdio.h>
#include <sys/mman.h>

enum { LOADS, NODES = 3 };

static _Atomic uint64_t *loads;

int __real_hwloc_topology_load(hwloc_topology_t topology);
int __wrap_hwloc_topology_load(hwloc_topology_t topology);

int __wrap_hwloc_topology_load(hwloc_topology_t topology)
{
    ++*loads;
    return __real_hwloc_topology_load(topology);
}

static void count_loads(struct member *self)
{
    loads = &self->notes[LOADS];
}

static void require_loads(struct member *self, uint64_t count)
{
    member_meet(self);
    REQUIRE(*loads == count);
    member_meet(self);
}

static size_t cpus[2];

static void bind_to(size_t first, size_t last)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(cpus[first], &mask);
    CPU_SET(cpus[last], &mask);
    REQUIRE(sched_setaffinity(0, sizeof mask, &mask) == 0);
}

/* hwloc believes rank 0 that the two CPUs have a package each. The others could not find that out for themselves. */
static void sit_in_turns(struct member *self)
{
    char machine[128];
    count_loads(self);
    snprintf(machine, sizeof machine, "package:2 l3:1(size=8388608) l2:1(size=1048576) core:1 pu:1(indexes=%zu,%zu)",
             cpus[0], cpus[1]);
    REQUIRE(self->rank > 0 || setenv("HWLOC_SYNTHETIC", machine, true) == 0);
    bind_to((size_t)self->rank % 2, (size_t)self->rank % 2);
    corale_team *team = member_team(self);
    for (int position = 0, half = self->size / 2; position < self->size; position++)
        REQUIRE(team->fan_in->rank_at[position] == position % half * 2 + position / half);
    REQUIRE(survey_get()->cache.whole == (size_t)8 * MIB && survey_get()->cache.share == (size_t)9 * MIB);
    corale_team_free(team);

    size_t side = self->rank >= self->size / 2;
    bind_to(side, side);
    team = member_team(self);
    REQUIRE(tree_keeps_rank_order(team->fan_in) && survey_own_seat(survey_get()).in[LEVEL_L3] == (int)side);
    corale_team_free(team);

    bind_to(0, 1);
    struct seat seat = survey_own_seat(survey_get());
    REQUIRE(seat.in[LEVEL_PACKAGE] == -1 && seat.in[LEVEL_NUMA] == 0 && seat.in[LEVEL_L3] == -1);
    require_loads(self, 1);
}

TEST(all_ranks_are_seated_by_one_survey_wherever_they_move)
{
    cpu_set_t mask;
    size_t found = 0;
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (size_t cpu = 0; cpu < CPU_SETSIZE && found < COUNT_OF(cpus); cpu++)
        if (CPU_ISSET(cpu, &mask))
            cpus[found++] = cpu;
    if (found < COUNT_OF(cpus)) {
        print_message("it needs two CPUs\n");
        skip();
    }
    assert_true(job_run(64, sit_in_turns, NULL));
}

JOB_TEST(two_ranks_need_no_survey, 2)
{
    count_loads(self);
    corale_team *team = member_team(self);
    trial_run(team, &(struct question){CORALE_ALLTOALL, 0, LONG_XOR, (size_t)256 * KIB});
    corale_team_free(team);
    require_loads(self, 0);
}

JOB_TEST(a_rank_that_has_a_survey_spares_the_others, 5)
{
    count_loads(self);
    if (self->rank == 3)
        survey_get();
    corale_team_free(member_team(self));
    REQUIRE(survey_if_known());
    require_loads(self, 1);
}

static int allgather_across_nodes(void *self, const void *mine, void *all, size_t bytes)
{
    corale_host host = member_host(self);
    int code = host.allgather(self, mine, all, bytes);
    for (int rank = 0; bytes == sizeof(struct card) && rank < host.size; rank++)
        ((struct card *)all)[rank].node = (uint64_t)(rank % NODES);
    return code;
}

static void form_across_nodes(struct member *self)
{
    corale_host host = {self->rank, self->size, allgather_across_nodes, NULL, self};
    struct nodes nodes;
    corale_team *team = NULL;
    count_loads(self);
    REQUIRE_OK(team_form(&host, NULL, &nodes, &team));
    REQUIRE(nodes.count == NODES && (survey_if_known() != NULL) == (team->size > 2));
    require_loads(self, min_size((size_t)self->size - min_size((size_t)self->size, (size_t)2 * NODES), NODES));
    free(nodes.node_of);
    corale_team_free(team);
}

TEST(each_node_with_three_ranks_or_more_takes_its_own_survey)
{
    for (int ranks = NODES; ranks <= 4 * NODES; ranks++)
        assert_true(job_run(ranks, form_across_nodes, NULL));
}

static void tune_by_variable(struct member *self, const char *machine)
{
    char path[32];
    int file = memfd_create("tuning", 0);
    REQUIRE(dprintf(file, "corale-tuning 1\n\nmachine %s\nbarrier any any tree\n", machine) > 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    REQUIRE(setenv("CORALE_TUNING", path, true) == 0 && setenv("HWLOC_SYNTHETIC", "core:7 pu:1", true) == 0);
    count_loads(self);
}

JOB_TEST(a_tuning_file_is_checked_against_the_shared_survey, 4)
{
    tune_by_variable(self, "unknown CPU x 7 cores");
    corale_team *team = member_team(self);
    REQUIRE_OK(corale_barrier(team));
    REQUIRE(strcmp(corale_team_last_algorithm(team), "tree") == 0);
    require_loads(self, 1);
    corale_team_free(team);
}

static void refuse_foreign_tuning(struct member *self)
{
    static const char complaint[] = "tuning*line 3*Abacus*x 7 cores";
    corale_host host = member_host(self);
    corale_team *team = NULL;
    tune_by_variable(self, "Abacus x 1 cores");
    REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_SETTING, complaint);
    REQUIRE_ERROR(corale_settings_check(), CORALE_ERR_SETTING, complaint);
}

TEST(a_tuning_file_for_another_machine_fails_any_team)
{
    for (int ranks = 1; ranks <= 3; ranks++)
        assert_true(job_run(ranks, refuse_foreign_tuning, NULL));
}

SUITE(cmocka_unit_test(all_ranks_are_seated_by_one_survey_wherever_they_move),
      cmocka_unit_test(two_ranks_need_no_survey), cmocka_unit_test(a_rank_that_has_a_survey_spares_the_others),
      cmocka_unit_test(each_node_with_three_ranks_or_more_takes_its_own_survey),
      cmocka_unit_test(a_tuning_file_is_checked_against_the_shared_survey),
      cmocka_unit_test(a_tuning_file_for_another_machine_fails_any_team))
