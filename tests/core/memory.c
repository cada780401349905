/* Memory stays bounded, whatever the message size, the number of teams and the number of calls. */
#include "core/collectives.h"
#include "support/suite.h"
#include "support/trial.h"
#include "support/usage.h"

#include <stdlib.h>
#include <string.h>

enum { HEAP_SLACK = 256 * KIB };

static void sum_ranks(corale_team *team)
{
    int32_t value = corale_team_rank(team);
    int size = corale_team_size(team);
    REQUIRE_OK(corale_allreduce(team, CORALE_IN_PLACE, &value, 1, CORALE_INT32, CORALE_SUM));
    REQUIRE(value == size * (size - 1) / 2);
}

static bool has_ring(const corale_team *team)
{
    corale_region control;
    corale_region ring;
    corale_team_regions(team, &control, &ring);
    return ring.bytes > 0;
}

JOB_TEST(one_team_takes_at_most_2_mib_per_rank, 3)
{
    corale_team *team = member_team(self);
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        struct trial *trial = trial_create(&(struct question){collective, 1, LONG_XOR, 150001}, self->rank, self->size);
        const corale_call *call = trial_load(trial);
        corale_request *request = NULL;
        REQUIRE_OK(corale_start(team, call, &request));
        REQUIRE_OK(corale_wait(request));
        trial_check(trial, corale_run(team, call));
        corale_request_free(request);
        trial_free(trial);
    }
    REQUIRE(has_ring(team) && usage_shared_bytes() <= (size_t)2 * MIB);
    corale_team_free(team);
}

/* A lane with a small ring asks for a larger one now and then. A rank with a basic type takes another path to its
 * post than one with a derived type, and must ask at the same call. */
JOB_TEST(ranks_with_different_types_agree_on_when_to_ask_for_a_larger_ring, 2)
{
    enum { CALLS = 100, COUNT = 512 };
    REQUIRE_OK(corale_set("memory", "4M"));
    REQUIRE_OK(corale_set("timeout", "30"));
    corale_team *team = member_team(self);
    corale_type *derived = NULL;
    REQUIRE_OK(corale_type_create(&(corale_field){CORALE_INT32, 1, 0, 1, 0}, 1, sizeof(int32_t), &derived));
    for (int32_t call = 0; call < CALLS; call++) {
        int32_t data[COUNT];
        for (int32_t i = 0; i < COUNT; i++)
            data[i] = self->rank == call % 2 ? call + i : -1;
        REQUIRE_OK(corale_bcast(team, data, COUNT, self->rank ? derived : CORALE_INT32, call % 2));
        for (int32_t i = 0; i < COUNT; i++)
            REQUIRE(data[i] == call + i);
    }
    REQUIRE(has_ring(team) && usage_shared_bytes() < MIB);
    corale_type_free(derived);
    corale_team_free(team);
}

JOB_TEST(a_thousand_live_teams_take_at_most_32_mib_and_give_it_back, 2)
{
    static corale_team *teams[1000];
    for (size_t i = 0; i < COUNT_OF(teams); i++)
        sum_ranks(teams[i] = member_team(self));
    REQUIRE(usage_shared_bytes() + usage_heap_bytes() <= (size_t)32 * MIB);
    for (size_t i = 0; i < COUNT_OF(teams); i++)
        trial_run(teams[i], &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 300});
    REQUIRE(usage_shared_bytes() + usage_heap_bytes() <= (size_t)64 * MIB);
    for (size_t i = 0; i < COUNT_OF(teams); i++)
        corale_team_free(teams[i]);
    member_meet(self);

    corale_team *team = member_team(self);
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 300});
    REQUIRE(has_ring(team));
    corale_team_free(team);
}

enum { MOST_TEAMS = 200, WITHOUT_RING = 3 };

/* Returns how many teams that took. */
static size_t use_up_rings(struct member *self, corale_team *teams[MOST_TEAMS])
{
    size_t count = 0;
    for (size_t without = 0; without < WITHOUT_RING; count++) {
        REQUIRE(count < MOST_TEAMS);
        trial_run(teams[count] = member_team(self), &(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 300});
        without += !has_ring(teams[count]);
    }
    return count;
}

/* The loan shows as the memory that it leaves in the pool, for the next one. */
static void check_that_long_calls_borrow(struct member *self, unsigned collectives)
{
    corale_team *teams[MOST_TEAMS];
    size_t count = use_up_rings(self, teams);
    size_t before = usage_shared_bytes();
    for (corale_team **team = teams + count - WITHOUT_RING; team < teams + count; team++) {
        for (int call = 0; call < 32; call++) /* until the next vote, which hears of uneven calls */
            sum_ranks(*team);
        for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
            if (is_one_of(collective, collectives))
                trial_run(*team, &(struct question){collective, 1, LONG_XOR, 50001});
        REQUIRE(!has_ring(*team) && usage_shared_bytes() == before + MIB);
    }
    while (count > 0)
        corale_team_free(teams[--count]);
}

JOB_TEST(teams_that_came_too_late_for_a_ring_borrow_a_full_one_for_each_long_call, 3)
{
    check_that_long_calls_borrow(self, EVERY_COLLECTIVE & ~UNEVEN);
}

JOB_TEST(they_borrow_it_for_uneven_calls_too, 3)
{
    check_that_long_calls_borrow(self, UNEVEN);
}

JOB_TEST(a_large_team_borrows_one_to_line_up_short_blocks, 10)
{
    corale_team *teams[MOST_TEAMS];
    REQUIRE_OK(corale_set("crowded", "no"));
    size_t count = use_up_rings(self, teams);
    trial_run(teams[count - 1], &(struct question){CORALE_ALLGATHER, 0, LONG_XOR, 128});
    REQUIRE(!has_ring(teams[count - 1]) && strcmp(corale_team_last_algorithm(teams[count - 1]), "lineup") == 0);
    while (count > 0)
        corale_team_free(teams[--count]);
}

JOB_TEST(past_the_budget_all_ranks_decline_until_a_team_is_freed, 3)
{
    corale_team *teams[16];
    corale_host host = member_host(self);
    corale_request *request = NULL;
    size_t count = 0;
    corale_status status = CORALE_OK;
    REQUIRE_OK(corale_set("memory", self->rank == 1 ? "256K" : NULL));
    while (count < COUNT_OF(teams) && (status = corale_team_create(&host, &teams[count])) == CORALE_OK)
        count++;
    REQUIRE_ERROR(status, CORALE_ERR_RESOURCE, self->rank == 1 ? "CORALE_MEMORY" : "rank 1");
    REQUIRE(count > 0 && (self->rank != 1 || usage_shared_bytes() <= (size_t)256 * KIB));
    trial_run(teams[0], &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 30000});
    corale_team_free(teams[--count]);
    member_meet(self);
    REQUIRE_OK(corale_prepare(teams[0], &(corale_call){CORALE_BARRIER}, &request));
    corale_request_free(request);
    member_meet(self);
    teams[count++] = member_team(self);
    while (count > 0)
        corale_team_free(teams[--count]);
}

JOB_TEST(a_hundred_thousand_teams_in_turn_take_flat_memory, 2)
{
    corale_team *parent = member_team(self);
    size_t heap = 0;
    size_t descriptors = usage_descriptors();
    for (int round = 0; round < 100000; round++) {
        corale_team *team = NULL;
        REQUIRE_OK(team_duplicate(parent, &team));
        sum_ranks(team);
        corale_team_free(team);
        heap = round == 100 ? usage_heap_bytes() : heap;
    }
    REQUIRE(usage_shared_bytes() <= (size_t)2 * MIB && usage_heap_bytes() <= heap + HEAP_SLACK);
    REQUIRE(usage_descriptors() == descriptors);
    corale_team_free(parent);
}

JOB_TEST(a_million_calls_with_a_slow_rank_stay_in_order_in_flat_memory, 2)
{
    enum { CALLS = 1000000 };
    corale_team *team = member_team(self);
    size_t before = usage_shared_bytes() + usage_heap_bytes();
    for (int32_t call = 0; call < CALLS; call++) {
        int32_t value = self->rank ? 0 : call;
        int32_t sum = call;
        if (self->rank == 1 && call % 50000 == 0)
            sleep_ns(MILLISECOND);
        REQUIRE_OK(call < CALLS / 2 ? corale_bcast(team, &value, 1, CORALE_INT32, 0)
                                    : corale_reduce(team, &value, &sum, 1, CORALE_INT32, CORALE_SUM, 1));
        REQUIRE(sum == call && (call >= CALLS / 2 || value == call));
    }
    REQUIRE(usage_shared_bytes() + usage_heap_bytes() == before);
    corale_team_free(team);
}

JOB_TEST(a_freed_team_serves_its_slow_readers_while_new_teams_come_and_go, 3)
{
    corale_team *team = member_team(self);
    struct question question = {CORALE_BCAST, 0, INT_SUM, 2000};
    trial_run(team, &question);
    question.seed++;
    if (self->rank == 0) {
        trial_run(team, &question);
        corale_team_free(team);
    }
    for (uint64_t seed = 10; seed < 20; seed++) {
        corale_team *other = member_team(self);
        for (int i = 0; i < 10; i++)
            trial_run(other, &(struct question){CORALE_BCAST, 0, INT_SUM, 2000, .seed = seed});
        corale_team_free(other);
    }
    if (self->rank != 0) {
        trial_run(team, &question);
        corale_team_free(team);
    }
}

SUITE(cmocka_unit_test(one_team_takes_at_most_2_mib_per_rank),
      cmocka_unit_test(ranks_with_different_types_agree_on_when_to_ask_for_a_larger_ring),
      cmocka_unit_test(a_thousand_live_teams_take_at_most_32_mib_and_give_it_back),
      cmocka_unit_test(teams_that_came_too_late_for_a_ring_borrow_a_full_one_for_each_long_call),
      cmocka_unit_test(they_borrow_it_for_uneven_calls_too),
      cmocka_unit_test(a_large_team_borrows_one_to_line_up_short_blocks),
      cmocka_unit_test(past_the_budget_all_ranks_decline_until_a_team_is_freed),
      cmocka_unit_test(a_hundred_thousand_teams_in_turn_take_flat_memory),
      cmocka_unit_test(a_million_calls_with_a_slow_rank_stay_in_order_in_flat_memory),
      cmocka_unit_test(a_freed_team_serves_its_slow_readers_while_new_teams_come_and_go))
