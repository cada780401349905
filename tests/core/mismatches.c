/* Ranks that disagree about a call, a setting or the version. */
#include "core/collectives.h"
#include "support/suite.h"
#include "support/trial.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A rank that only gives may finish the call. It then learns of the mistake in the barrier. */
static corale_status run_then_meet(corale_team *team, const corale_call *call)
{
    corale_status status = corale_run(team, call);
    return status != CORALE_OK ? status : corale_barrier(team);
}

static void require_both(const char *first, const char *second)
{
    if (!strstr(corale_error(), first) || !strstr(corale_error(), second))
        GIVE_UP("the message \"%s\" lacks \"%s\" or \"%s\"", corale_error(), first, second);
}

JOB_TEST(a_mismatch_names_both_ranks_and_both_calls, 2)
{
    static int32_t in[40000];
    static int32_t out[40000];
    const corale_type *type = CORALE_INT32;
    const corale_call sum = {CORALE_ALLREDUCE, {in}, {out, type, 2}, CORALE_SUM};
    const struct {
        corale_call calls[2];
        const char *texts[2];
    } cases[] = {
        {{sum, {CORALE_BARRIER}}, {"rank 0 called allreduce(8 bytes, sum", "rank 1 called barrier()"}},
        {{sum, {CORALE_ALLREDUCE, {in}, {out, type, 2}, CORALE_MAX}},
         {"rank 0 called allreduce(8 bytes, sum", "rank 1 called allreduce(8 bytes, max"}},
        {{sum, {CORALE_ALLREDUCE, {in}, {out, type, 40000}, CORALE_SUM}},
         {"rank 0 called allreduce(8 bytes", "rank 1 called allreduce(160000 bytes"}},
        {{sum, {CORALE_ALLREDUCE, {in}, {out, CORALE_DOUBLE, 1}, CORALE_SUM}}, {"4-byte elements", "8-byte elements"}},
        {{{CORALE_BCAST, .recv = {out, type, 1}, .root = 1}, {CORALE_BCAST, .recv = {out, type, 1}, .root = 0}},
         {"rank 0 called bcast(4 bytes, root 1)", "rank 1 called bcast(4 bytes, root 0)"}},
        {{{CORALE_BCAST, .recv = {out, type, 9}}, {CORALE_BCAST, .recv = {out, type, 8}}},
         {"rank 0 called bcast(36 bytes, root 0)", "rank 1 called bcast(32 bytes, root 0)"}},
        {{{CORALE_GATHERV, {in, type, 1}, {out, type, 0, (const size_t[]){1, 2}, (const ptrdiff_t[]){0, 1}}},
          {CORALE_GATHERV, {in, type, 3}}},
         {"rank 0 called gatherv(8 bytes, root 0)", "rank 1 called gatherv(12 bytes, root 0)"}},
        {{{CORALE_REDUCE_SCATTER, {in}, {out, type, 0, (const size_t[]){1, 3}}, CORALE_SUM},
          {CORALE_REDUCE_SCATTER, {in}, {out, type, 0, (const size_t[]){2, 2}}, CORALE_SUM}},
         {"rank 0 called reduce_scatter(16 bytes", "counts with digest"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        corale_team *team = member_team(self);
        doing("rank %d, case %zu", self->rank, i);
        REQUIRE_ERROR(run_then_meet(team, &cases[i].calls[self->rank]), CORALE_ERR_MISMATCH, NULL);
        require_both(cases[i].texts[0], cases[i].texts[1]);
        corale_team_free(team);
    }
}

/* One rank takes another's block to be longer: a little, or so much that it would choose another algorithm. */
JOB_TEST(other_counts_in_a_lined_up_allgatherv_are_named, 5)
{
    enum { RANKS = 5, LONG = 5000 };
    static const size_t wrong[] = {3, LONG};
    static char data[2][RANKS * LONG];
    REQUIRE_OK(corale_set("algorithm", "lineup"));
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        size_t counts[RANKS] = {2, 2, self->rank == 4 ? wrong[i] : 2, 4, 2};
        corale_team *team = member_team(self);
        corale_call call = {CORALE_ALLGATHERV,
                            {data[0], CORALE_BYTE, counts[self->rank]},
                            {data[1], CORALE_BYTE, 0, counts, (const ptrdiff_t[]){0, 4, 16, 8, 12}}};
        REQUIRE_ERROR(run_then_meet(team, &call), CORALE_ERR_MISMATCH, NULL);
        require_both("rank 4 called allgatherv(", "counts with digest");
        corale_team_free(team);
    }
}

/* Each end may take the block for one that goes on a tray, or in a stream. */
JOB_TEST(a_block_of_another_size_is_named_in_a_large_team, 20)
{
    enum { RANKS = 20, SHORT = 24, LONG = 200000, SENDER = 18, RECEIVER = 2 };
    static const size_t cases[][2] = {{SHORT, SHORT + 1}, {SHORT, LONG}, {LONG, SHORT}, {LONG, LONG + 1}, {0, SHORT}};
    static char in[RANKS * (LONG + 1)];
    static char out[RANKS * (LONG + 1)];
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        size_t sent[RANKS];
        size_t received[RANKS];
        ptrdiff_t offsets[RANKS];
        for (int other = 0; other < RANKS; other++) {
            sent[other] = self->rank == SENDER && other == RECEIVER ? cases[i / 2][0] : SHORT;
            received[other] = self->rank == RECEIVER && other == SENDER ? cases[i / 2][1] : SHORT;
            offsets[other] = (ptrdiff_t)other * (LONG + 1);
        }
        corale_call call = {i % 2 ? CORALE_ALLTOALLV : CORALE_SCATTERV,
                            {in, CORALE_BYTE, 0, sent, offsets},
                            {out, CORALE_BYTE, received[SENDER], received, offsets},
                            .root = SENDER};
        char pattern[128];
        snprintf(pattern, sizeof pattern, "rank %d called*(%zu bytes*rank %d called*(%.0zu", RECEIVER, cases[i / 2][1],
                 SENDER, cases[i / 2][0]);
        if (call.collective == CORALE_SCATTERV && cases[i / 2][0] == SHORT && cases[i / 2][1] == LONG)
            snprintf(pattern, sizeof pattern, "rank %d called*rank %d*sent it nothing", RECEIVER, SENDER);
        corale_team *team = member_team(self);
        doing("rank %d, case %zu", self->rank, i);
        REQUIRE_ERROR(run_then_meet(team, &call), CORALE_ERR_MISMATCH, pattern);
        member_meet(self);
        corale_team_free(team);
    }
}

/* The sender awaits a stream that the receiver will not begin before it has the missing block. */
JOB_TEST(a_missing_block_is_named_though_its_sender_has_no_other, 9)
{
    enum { RANKS = 9, LONG = 200000 };
    static char data[LONG];
    const ptrdiff_t offsets[RANKS] = {0};
    const size_t sent[RANKS] = {[1] = self->rank == 0 ? LONG : 0};
    const size_t received[RANKS] = {[0] = self->rank == 1 ? LONG : 0, [1] = self->rank == 0 ? 8 : 0};
    char block[8];
    corale_call call = {CORALE_ALLTOALLV,
                        {data, CORALE_BYTE, 0, sent, offsets},
                        {self->rank ? data : block, CORALE_BYTE, 0, received, offsets}};
    corale_team *team = member_team(self);
    REQUIRE_ERROR(run_then_meet(team, &call), CORALE_ERR_MISMATCH, "rank 0 called alltoallv*rank 1*sent it nothing");
    member_meet(self);
    corale_team_free(team);
}

static void disagree(struct question *question, uint64_t *random)
{
    corale_collective other =
        (corale_collective)((question->collective + 1 + below(random, CORALE_COLLECTIVES - 1)) % CORALE_COLLECTIVES);
    if (one_in(random, 2))
        question->collective = other;
    else if (is_one_of(question->collective, ROOTED) && one_in(random, 2))
        question->root = (question->root + 1) % 3;
    else
        question->cells += max_size(question->group, 1) * (1 + any_magnitude(random, 20000));
}

/* Not every mistake shows in a post, so a call may succeed. It may not hang, crash or pass a buffer's end. */
JOB_TEST(random_disagreements_never_write_outside_a_buffer, 3)
{
    enum { ROUNDS = 150 };
    int noticed = 0;
    REQUIRE_OK(corale_set("timeout", "30"));
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        uint64_t random = seed;
        corale_team *team = member_team(self);
        if (one_in(&random, 2))
            trial_run(team, &(struct question){CORALE_BCAST, 0, BYTE_SUM, 2000});
        struct question question = question_random(&random, self->size, 200000);
        if (self->rank == (int)below(&random, 3))
            disagree(&question, &random);
        struct trial *trial = trial_create(&question, self->rank, self->size);
        corale_status status = run_then_meet(team, trial_load(trial));
        doing("rank %d, seed %d: %s", self->rank, (int)seed, corale_error());
        REQUIRE(status == CORALE_OK || status == CORALE_ERR_MISMATCH || status == CORALE_ERR_PEER_LOST);
        noticed += status == CORALE_ERR_MISMATCH;
        corale_team_free(team);
        member_meet(self);
        trial_check_bounds(trial);
        trial_free(trial);
    }
    REQUIRE(noticed > ROUNDS / 2);
}

JOB_TEST(differing_settings_are_named_at_set_up, 3)
{
    static const char *const cases[][2] = {{"ring", "16K"},         {"radix", "7"},     {"fan_out", "7"},
                                           {"algorithm", "slices"}, {"crowded", "yes"}, {"topology", "core:3 pu:1"}};
    corale_host host = member_host(self);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char pattern[64];
        corale_team *team = NULL;
        snprintf(pattern, sizeof pattern, "ranks 0 and 2 differ*%s", cases[i][0]);
        REQUIRE_OK(corale_set(cases[i][0], self->rank == 2 ? cases[i][1] : NULL));
        REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_MISMATCH, pattern);
        REQUIRE_OK(corale_set(cases[i][0], NULL));
    }
    REQUIRE_OK(corale_set("ring", self->rank ? "64k" : "65536"));
    corale_team_free(member_team(self));
}

JOB_TEST(differing_versions_are_named_at_set_up, 3)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    self->claimed_version = self->rank == 1 ? "99.0.0" : NULL;
    REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_MISMATCH,
                  "rank 0 runs corale " CORALE_VERSION "*rank 1 runs corale 99.0.0");
}

JOB_TEST(joining_with_different_sizes_fails_on_both, 2)
{
    char name[32];
    corale_team *team = NULL;
    snprintf(name, sizeof name, "sizes-%d", getppid());
    REQUIRE_ERROR(corale_team_join(name, self->rank, 2 + self->rank, &team), CORALE_ERR_MISMATCH,
                  "size 2, but rank 1 with size 3");
}

JOB_TEST(joining_twice_as_one_rank_fails_on_all, 3)
{
    char name[32];
    corale_team *team = NULL;
    snprintf(name, sizeof name, "twins-%d", getppid());
    REQUIRE_ERROR(corale_team_join(name, self->rank > 0, 3, &team), CORALE_ERR_MISMATCH, "two processes*as rank 1");
}

SUITE(cmocka_unit_test(a_mismatch_names_both_ranks_and_both_calls),
      cmocka_unit_test(other_counts_in_a_lined_up_allgatherv_are_named),
      cmocka_unit_test(a_block_of_another_size_is_named_in_a_large_team),
      cmocka_unit_test(a_missing_block_is_named_though_its_sender_has_no_other),
      cmocka_unit_test(random_disagreements_never_write_outside_a_buffer),
      cmocka_unit_test(differing_settings_are_named_at_set_up),
      cmocka_unit_test(differing_versions_are_named_at_set_up),
      cmocka_unit_test(joining_with_different_sizes_fails_on_both),
      cmocka_unit_test(joining_twice_as_one_rank_fails_on_all))
