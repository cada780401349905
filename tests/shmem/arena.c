/* Shared buffers, peers' mappings, and what a fork does to them. */
#include "shmem/arena.h"
#include "shmem/buffers.h"
#include "support/suite.h"
#include "support/trial.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

JOB_TEST(buffers_never_overlap_and_all_their_room_comes_back, 1)
{
    enum { LIMIT = 16 * MIB };
    struct {
        unsigned char *start;
        size_t bytes;
    } live[40] = {0};
    uint64_t random = 1;
    REQUIRE_OK(corale_set("shared_limit", "16M"));
    REQUIRE_OK(corale_set("memory", "3M"));
    size_t before = usage_shared_bytes();
    for (size_t round = 0; round < 2000 + COUNT_OF(live); round++) {
        size_t i = round < 2000 ? below(&random, COUNT_OF(live)) : round - 2000;
        for (size_t at = 0; at < live[i].bytes; at += 97)
            REQUIRE(live[i].start[at] == i + 1);
        REQUIRE_OK(corale_free(live[i].start));
        if (round >= 2000)
            continue;
        live[i].bytes = any_magnitude(&random, (size_t)200 * KIB);
        REQUIRE_OK(corale_alloc(live[i].bytes, (void **)&live[i].start));
        REQUIRE((uintptr_t)live[i].start % (uintptr_t)getpagesize() == 0);
        memset(live[i].start, (int)i + 1, live[i].bytes);
    }
    REQUIRE(usage_shared_bytes() == before);

    void *whole = NULL;
    void *extra = NULL;
    REQUIRE_OK(corale_alloc(LIMIT, &whole));
    REQUIRE_ERROR(corale_alloc(1, &extra), CORALE_ERR_RESOURCE, "CORALE_SHARED_LIMIT");
    REQUIRE_OK(corale_free(whole));
}

/* A host's network card may still be using them. */
JOB_TEST(on_request_a_freed_range_keeps_its_pages, 1)
{
    char *first = NULL;
    char *second = NULL;
    arena_keep_pages();
    REQUIRE_OK(corale_alloc(MIB, (void **)&first));
    size_t in_use = usage_shared_bytes();
    first[MIB - 1] = 1;
    REQUIRE_OK(corale_free(first));
    REQUIRE(usage_shared_bytes() == in_use);
    REQUIRE_OK(corale_alloc(MIB, (void **)&second));
    REQUIRE(second == first && second[MIB - 1] == 0 && usage_shared_bytes() == in_use);
}

static void allocate_in_child(struct member *self)
{
    void *buffer = NULL;
    REQUIRE_OK(corale_alloc(MIB, &buffer));
    REQUIRE(buffer != self->argument && buffer_free(buffer, 0));
}

JOB_TEST(a_kept_buffer_is_handed_out_once_and_makes_way_for_others, 1)
{
    enum { LIMIT = 16 * MIB };
    void *first = NULL;
    void *second = NULL;
    REQUIRE_OK(corale_set("shared_limit", "16M"));
    REQUIRE_OK(corale_set("memory", "3M"));
    REQUIRE_OK(corale_alloc(MIB, &first));
    REQUIRE(buffer_free(first, LIMIT) && !buffer_free(first, LIMIT));
    REQUIRE(job_run(1, allocate_in_child, first));
    REQUIRE_OK(corale_alloc(MIB - KIB, &second));
    REQUIRE(second == first && buffer_free(second, LIMIT));

    size_t with_one = usage_shared_bytes();
    REQUIRE_OK(corale_alloc(LIMIT, &second));
    REQUIRE_OK(corale_free(second));
    REQUIRE(usage_shared_bytes() == with_one - MIB);
}

static void leave_at_once(struct member *self)
{
    REQUIRE_OK(corale_free((void *)self->argument));
}

static void run_a_team_of_children(struct member *self)
{
    corale_team *team = member_team(self);
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 50000, .shared = true, .seed = 9});
    corale_team_free(team);
}

JOB_TEST(forked_children_leave_the_team_and_buffers_of_their_parent_alone, 2)
{
    static corale_team *team; /* a child's leak check must still find it */
    char *buffer = NULL;
    team = member_team(self);
    REQUIRE_OK(corale_alloc(MIB, (void **)&buffer));
    buffer[MIB - 1] = 1;
    for (uint64_t seed = 0; seed < 3; seed++) {
        corale_team_free(member_team(self));
        trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 50000, .seed = seed});
        REQUIRE(job_run(1, leave_at_once, buffer) && job_run(2, run_a_team_of_children, NULL));
    }
    REQUIRE(buffer[MIB - 1] == 1);
    REQUIRE_OK(corale_free(buffer));
    corale_team_free(team);
}

static void meet_as(int rank, pid_t server)
{
    char name[32];
    corale_team *team = NULL;
    snprintf(name, sizeof name, "visitors-%d", server);
    REQUIRE_OK(corale_team_join(name, rank, 2, &team));
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 1});
    corale_team_free(team);
}

static void visit(struct member *self __attribute__((unused)))
{
    meet_as(1, getppid());
}

JOB_TEST(the_arenas_of_ended_peers_are_unmapped, 1)
{
    enum { VISITORS = 60 };
    REQUIRE_OK(corale_set("shared_limit", "1G"));
    size_t before = usage_status_bytes("VmSize");
    for (int i = 0; i < VISITORS; i++) {
        struct job *visitor = job_start(1, visit, NULL);
        meet_as(0, getpid());
        REQUIRE(job_finish(visitor, -1));
    }
    REQUIRE(usage_status_bytes("VmSize") - before < (size_t)VISITORS / 3 * KIB * MIB);
}

SUITE(cmocka_unit_test(on_request_a_freed_range_keeps_its_pages),
      cmocka_unit_test(a_kept_buffer_is_handed_out_once_and_makes_way_for_others),
      cmocka_unit_test(buffers_never_overlap_and_all_their_room_comes_back),
      cmocka_unit_test(forked_children_leave_the_team_and_buffers_of_their_parent_alone),
      cmocka_unit_test(the_arenas_of_ended_peers_are_unmapped))
