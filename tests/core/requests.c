/* Non-blocking and persistent calls, and threads. */
#include "support/mixture.h"
#include "support/suite.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

JOB_TEST(hundreds_of_calls_on_several_teams_finish_in_any_order, 3)
{
    enum { TEAMS = 3, CALLS = 100 };
    corale_team *teams[TEAMS];
    struct trial *trials[TEAMS][CALLS];
    corale_request *requests[TEAMS][CALLS];
    for (int t = 0; t < TEAMS; t++)
        teams[t] = member_team(self);
    for (int turn = 0; turn < TEAMS; turn++) {
        int t = (turn + self->rank) % TEAMS;
        uint64_t random = (uint64_t)t;
        for (int i = 0; i < CALLS; i++) {
            struct question question = question_random(&random, self->size, 20000);
            trials[t][i] = trial_create(&question, self->rank, self->size);
            REQUIRE_OK(corale_start(teams[t], trial_load(trials[t][i]), &requests[t][i]));
        }
    }
    corale_team_free(teams[0]);
    for (int t = 0; t < TEAMS; t++)
        for (int turn = 0; turn < CALLS; turn++) {
            int i = self->rank % 2 ? turn : CALLS - 1 - turn;
            trial_check(trials[t][i], corale_wait(requests[t][i]));
            corale_request_free(requests[t][i]);
            trial_free(trials[t][i]);
        }
    for (int t = 1; t < TEAMS; t++)
        corale_team_free(teams[t]);
}

JOB_TEST(a_persistent_request_outlives_its_type_and_its_team, 2)
{
    corale_team *team = member_team(self);
    corale_type *pair = NULL;
    corale_request *request = NULL;
    int32_t data[3];
    REQUIRE_OK(corale_type_create(&(corale_field){CORALE_INT32, 1, 0, 2, 8}, 1, sizeof data, &pair));
    REQUIRE_OK(corale_prepare(team, &(corale_call){CORALE_ALLREDUCE, {CORALE_IN_PLACE}, {data, pair, 1}, CORALE_SUM},
                              &request));
    corale_type_free(pair);
    corale_team_free(team);
    for (int round = 0; round < 20; round++) {
        data[0] = data[1] = data[2] = round + self->rank;
        REQUIRE_OK(corale_restart(request));
        REQUIRE_OK(corale_wait(request));
        REQUIRE(data[0] == 2 * round + 1 && data[1] == round + self->rank && data[2] == data[0]);
    }
    corale_request_free(request);
}

static void meet_in_barrier(struct member *self, corale_team *other)
{
    (void)self;
    REQUIRE_OK(corale_barrier(other));
}

static void meet_in_join(struct member *self, corale_team *other)
{
    char name[64];
    snprintf(name, sizeof name, "pending-%d", getppid());
    REQUIRE_OK(corale_team_join(name, self->rank, self->size, &other));
    corale_team_free(other);
}

/* The `early` rank meets the other while its own part of the call is still to do. */
static void check_progress_during(struct member *self, void (*meet)(struct member *, corale_team *), int early)
{
    corale_team *team = member_team(self);
    corale_team *other = member_team(self);
    struct trial *trial = trial_create(&(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 200000}, self->rank, 2);
    corale_request *request = NULL;
    REQUIRE_OK(corale_start(team, trial_load(trial), &request));
    if (self->rank == early)
        meet(self, other);
    trial_check(trial, corale_wait(request));
    if (self->rank != early)
        meet(self, other);
    corale_request_free(request);
    trial_free(trial);
    corale_team_free(other);
    corale_team_free(team);
}

JOB_TEST(a_started_call_advances_while_its_rank_waits_in_another_team_or_for_one, 2)
{
    check_progress_during(self, meet_in_barrier, 0);
    check_progress_during(self, meet_in_join, 0);
    check_progress_during(self, meet_in_join, 1);
}

/* Rank 0 starts them before the others do, and makes no further call until those have finished. */
JOB_TEST(several_short_calls_finish_while_a_rank_that_started_them_computes, 3)
{
    enum { CALLS = 8 };
    corale_team *team = member_team(self);
    corale_request *requests[CALLS];
    int32_t sums[CALLS];
    if (self->rank != 0)
        member_meet(self);
    for (int i = 0; i < CALLS; i++) {
        sums[i] = 10 * i + self->rank;
        REQUIRE_OK(corale_start(
            team, &(corale_call){CORALE_ALLREDUCE, {CORALE_IN_PLACE}, {&sums[i], CORALE_INT32, 1}, CORALE_SUM},
            &requests[i]));
    }
    for (int meeting = 0; self->rank == 0 && meeting < 2; meeting++)
        member_meet(self);
    for (int i = 0; i < CALLS; i++) {
        REQUIRE_OK(corale_wait(requests[i]));
        REQUIRE(sums[i] == 30 * i + 3);
        corale_request_free(requests[i]);
    }
    if (self->rank != 0)
        member_meet(self);
    corale_team_free(team);
}

static void count_progress(void *member)
{
    ((struct member *)member)->notes[0]++;
}

JOB_TEST(a_wait_drives_the_host_for_as_long_as_it_lasts, 2)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    host.progress = count_progress;
    REQUIRE_OK(corale_team_create(&host, &team));
    /* Long enough for the other rank to have gone from spinning to sleeping. */
    for (int i = 0; self->rank == 1 && i < 50; i++)
        for (uint64_t seen = self->notes[0]; self->notes[0] == seen;)
            sleep_ns(MILLISECOND);
    REQUIRE_OK(corale_barrier(team));
    corale_team_free(team);
}

struct worker {
    const struct member *self;
    uint64_t number;
    pthread_t thread;
};

static void *join_and_work(void *argument)
{
    const struct worker *worker = argument;
    uint64_t random = worker->number;
    corale_team *team = NULL;
    char name[64];
    snprintf(name, sizeof name, "threads-%d-%d", getppid(), (int)worker->number);
    REQUIRE_OK(corale_team_join(name, worker->self->rank, worker->self->size, &team));
    for (int i = 0; i < 20; i++)
        mixture_run(team, &random, 20000);
    corale_team_free(team);
    return NULL;
}

JOB_TEST(four_threads_form_and_use_a_team_each_at_once, 2)
{
    struct worker workers[4];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (struct worker){self, i};
        REQUIRE(pthread_create(&workers[i].thread, NULL, join_and_work, &workers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, NULL);
}

SUITE(cmocka_unit_test(hundreds_of_calls_on_several_teams_finish_in_any_order),
      cmocka_unit_test(a_persistent_request_outlives_its_type_and_its_team),
      cmocka_unit_test(a_started_call_advances_while_its_rank_waits_in_another_team_or_for_one),
      cmocka_unit_test(several_short_calls_finish_while_a_rank_that_started_them_computes),
      cmocka_unit_test(a_wait_drives_the_host_for_as_long_as_it_lasts),
      cmocka_unit_test(four_threads_form_and_use_a_team_each_at_once))
