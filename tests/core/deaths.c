/* Peers that die, leave, stop or never come. */
#include "core/collectives.h"
#include "support/suite.h"
#include "support/trial.h"
#include "support/usage.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 4, VICTIM = 2 };

/* A rank that only gives finds out once its slots are full. */
static corale_status repeat_until_failure(corale_team *team, const corale_call *call)
{
    corale_status status = CORALE_OK;
    for (int i = 0; status == CORALE_OK && i < 1000; i++)
        status = corale_run(team, call);
    return status;
}

/* The victim stays a zombie until rank 0 has ended, as under a launcher that waits in rank order. */
static void outlive_the_victim(struct member *self)
{
    enum { TEAMS = CORALE_COLLECTIVES };
    corale_team *teams[TEAMS];
    for (int i = 0; i < TEAMS; i++)
        teams[i] = member_team(self);
    if (self->rank == VICTIM)
        raise(SIGKILL);
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        corale_team *team = teams[collective];
        struct trial *trial = trial_create(&(struct question){collective, VICTIM, INT_SUM, 1000}, self->rank, RANKS);
        doing("rank %d, %s", self->rank, corale_collective_name(collective));
        REQUIRE_ERROR(repeat_until_failure(team, trial_load(trial)), CORALE_ERR_PEER_LOST, "rank 2 died");
        REQUIRE_ERROR(corale_barrier(team), CORALE_ERR_PEER_LOST, "rank 2 died");
        corale_team_free(team);
        trial_free(trial);
    }
}

TEST(every_survivor_of_every_collective_names_the_dead_rank)
{
    struct job *job = job_start(RANKS, outlive_the_victim, NULL);
    waitid(P_PID, (id_t)job_pid(job, 0), &(siginfo_t){0}, WEXITED | WNOWAIT);
    assert_true(job_finish(job, VICTIM));
}

static void wait_for_the_victim(struct member *self)
{
    corale_team *team = member_team(self);
    corale_team *other = member_team(self);
    corale_request *requests[2];
    bool complete = false;
    REQUIRE_OK(corale_prepare(team, &(corale_call){CORALE_BARRIER}, &requests[0]));
    if (self->rank == VICTIM)
        raise(SIGKILL);
    REQUIRE_OK(corale_restart(requests[0]));
    REQUIRE_OK(corale_start(team, &(corale_call){CORALE_BARRIER}, &requests[1]));
    corale_status status = CORALE_OK;
    while (!complete)
        status = corale_test(requests[0], &complete);
    REQUIRE_ERROR(status, CORALE_ERR_PEER_LOST, "rank 2 died");
    REQUIRE_ERROR(corale_wait(requests[1]), CORALE_ERR_PEER_LOST, "rank 2 died");
    REQUIRE_ERROR(corale_bcast_from_any(other, &complete, 1, CORALE_BYTE, false, NULL), CORALE_ERR_PEER_LOST,
                  "rank 2 died");
    corale_request_free(requests[0]);
    corale_request_free(requests[1]);
    corale_team_free(team);
    corale_team_free(other);
}

TEST(requests_and_a_bcast_from_any_end_when_a_rank_dies)
{
    assert_true(job_finish(job_start(RANKS, wait_for_the_victim, NULL), VICTIM));
}

static size_t mapped_bytes(void)
{
    return usage_status_bytes("VmSize");
}

/* Its pages last as long as any mapping of them. */
static void drop_the_victims_arena(struct member *self)
{
    corale_team *team = member_team(self);
    if (self->rank == 1)
        raise(SIGKILL);
    REQUIRE_ERROR(corale_barrier(team), CORALE_ERR_PEER_LOST, "rank 1 died");
    size_t before = mapped_bytes();
    corale_team_free(team);
    REQUIRE(mapped_bytes() + (size_t)1024 * MIB < before);
}

TEST(freeing_a_broken_team_gives_up_a_dead_ranks_memory)
{
    assert_true(job_finish(job_start(2, drop_the_victims_arena, NULL), 1));
}

static void die_after_giving(struct member *self)
{
    int32_t data[5000] = {0};
    REQUIRE_OK(corale_set("fan_out", "2"));
    corale_team *team = member_team(self);
    trial_run(team, &(struct question){CORALE_BCAST, 0, INT_SUM, COUNT_OF(data)});
    data[COUNT_OF(data) - 1] = self->rank;
    if (self->rank == VICTIM) {
        REQUIRE_OK(corale_bcast(team, data, COUNT_OF(data), CORALE_INT32, VICTIM));
        raise(SIGKILL);
    }
    /* Some wait for a late forwarder, and look at the dead rank meanwhile. */
    sleep_ns(self->rank == 0 ? 500 * MILLISECOND : 0);
    REQUIRE_OK(corale_bcast(team, data, COUNT_OF(data), CORALE_INT32, VICTIM));
    REQUIRE(data[COUNT_OF(data) - 1] == VICTIM);
    corale_team_free(team);
}

TEST(a_rank_that_did_its_part_before_dying_fails_nobody)
{
    assert_true(job_finish(job_start(RANKS, die_after_giving, NULL), VICTIM));
}

JOB_TEST(a_rank_that_frees_the_team_too_early_is_named, RANKS)
{
    corale_team *team = member_team(self);
    if (self->rank != VICTIM)
        REQUIRE_ERROR(corale_barrier(team), CORALE_ERR_PEER_LOST, "rank 2 left the team");
    corale_team_free(team);
    member_meet(self);
}

static void stop_then_go_on(struct member *self)
{
    corale_team *team = member_team(self);
    if (self->rank == VICTIM)
        raise(SIGSTOP);
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 1});
    corale_team_free(team);
}

TEST(a_stopped_rank_is_not_dead)
{
    struct job *job = job_start(RANKS, stop_then_go_on, NULL);
    waitid(P_PID, (id_t)job_pid(job, VICTIM), &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    sleep_ns(1100 * MILLISECOND);
    kill(job_pid(job, VICTIM), SIGCONT);
    assert_true(job_finish(job, -1));
}

static void *arrive_late_and_exit(void *team)
{
    sleep_ns(200 * MILLISECOND);
    REQUIRE_OK(corale_barrier(team));
    _exit(EXIT_SUCCESS);
}

JOB_TEST(a_rank_whose_main_thread_has_ended_is_not_dead, 2)
{
    corale_team *team = member_team(self);
    pthread_t thread;
    if (self->rank == 0) {
        REQUIRE(pthread_create(&thread, NULL, arrive_late_and_exit, team) == 0);
        pthread_exit(NULL);
    }
    REQUIRE_OK(corale_barrier(team));
    corale_team_free(team);
}

JOB_TEST(a_timeout_names_the_ranks_that_have_not_arrived, 5)
{
    enum { ARRIVED };
    /* Only one rank has a timeout, and it comes last, so that load cannot make the others look absent. */
    REQUIRE_OK(corale_set("timeout", self->rank == 0 ? "0.5" : "0"));
    corale_team *team = member_team(self);
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    if (self->rank % 2 == 0) {
        self->notes[ARRIVED]++;
        while (self->rank == 0 && self->notes[ARRIVED] < 3)
            sleep_ns(MILLISECOND);
        REQUIRE_ERROR(corale_barrier(team), CORALE_ERR_TIMEOUT, "barrier() timed out*ranks 1, 3 have not arrived");
        REQUIRE(clock_ns(CLOCK_MONOTONIC) - start > 400 * MILLISECOND);
    }
    member_meet(self);
    corale_team_free(team);
}

JOB_TEST(time_between_calls_does_not_count_towards_a_timeout, 2)
{
    enum { BYTES = 128 * KIB };
    static char gathered[2 * BYTES];
    void *lent = NULL;
    REQUIRE_OK(corale_set("timeout", self->rank == 0 ? "2" : "0"));
    corale_team *team = member_team(self);
    REQUIRE_OK(corale_alloc(BYTES, &lent));
    for (int round = 0; round < 2; round++) { /* in the second, rank 0 waits only to have its buffer back */
        sleep_ns(self->rank == 1 ? 50 * MILLISECOND : 0);
        REQUIRE_OK(corale_gather(team, lent, gathered, BYTES, CORALE_BYTE, 1));
    }
    sleep_ns((self->rank == 1 ? 2550 : 2500) * MILLISECOND);
    REQUIRE_OK(corale_bcast(team, gathered, BYTES, CORALE_BYTE, 1));
    REQUIRE_OK(corale_free(lent));
    corale_team_free(team);
}

static void name_team(char *name, size_t room)
{
    snprintf(name, room, "deaths-%d", getppid());
}

JOB_TEST(joining_names_a_rank_that_never_comes, 1)
{
    char name[32];
    corale_team *team = NULL;
    name_team(name, sizeof name);
    REQUIRE_OK(corale_set("timeout", "0.05"));
    REQUIRE_ERROR(corale_team_join(name, 0, 3, &team), CORALE_ERR_TIMEOUT, "2 of 3 ranks have not arrived*rank 1");
    REQUIRE_ERROR(corale_team_join(name, 1, 3, &team), CORALE_ERR_TIMEOUT, "rank 0 has not arrived");
}

/* Linked in place of getrandom, which a process calls once it has met the others and is making its arena. */
static bool dies_making_its_arena;
ssize_t __real_getrandom(void *buffer, size_t bytes, unsigned flags);
ssize_t __wrap_getrandom(void *buffer, size_t bytes, unsigned flags)
{
    if (dies_making_its_arena)
        raise(SIGKILL);
    return __real_getrandom(buffer, bytes, flags);
}

static void die_while_joining(struct member *self)
{
    int victim = *(const int *)self->argument;
    char name[32];
    corale_team *team = NULL;
    name_team(name, sizeof name);
    dies_making_its_arena = self->rank == victim;
    REQUIRE_ERROR(corale_team_join(name, self->rank, self->size, &team), CORALE_ERR_PEER_LOST,
                  victim ? "rank 2 died" : "rank 0 died");
}

TEST(a_death_during_set_up_is_named_by_all)
{
    for (int victim = 0; victim <= VICTIM; victim += VICTIM)
        assert_true(job_finish(job_start(RANKS, die_while_joining, &victim), victim));
}

SUITE(cmocka_unit_test(freeing_a_broken_team_gives_up_a_dead_ranks_memory),
      cmocka_unit_test(every_survivor_of_every_collective_names_the_dead_rank),
      cmocka_unit_test(requests_and_a_bcast_from_any_end_when_a_rank_dies),
      cmocka_unit_test(a_rank_that_did_its_part_before_dying_fails_nobody),
      cmocka_unit_test(a_rank_that_frees_the_team_too_early_is_named), cmocka_unit_test(a_stopped_rank_is_not_dead),
      cmocka_unit_test(a_rank_whose_main_thread_has_ended_is_not_dead),
      cmocka_unit_test(a_timeout_names_the_ranks_that_have_not_arrived),
      cmocka_unit_test(time_between_calls_does_not_count_towards_a_timeout),
      cmocka_unit_test(joining_names_a_rank_that_never_comes), cmocka_unit_test(a_death_during_set_up_is_named_by_all))
