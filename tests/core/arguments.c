/* Bad arguments get an error that names the cause, and change nothing. */
#include "support/suite.h"
#include "support/trial.h"

#include <string.h>

#define REFUSED(status, pattern) REQUIRE_ERROR(status, CORALE_ERR_ARGUMENT, pattern)

static int32_t in[4];
static int32_t out[4];

static void refuse_in_every_form(corale_team *team, const corale_call *call, const char *pattern)
{
    corale_request *request = NULL;
    REFUSED(corale_run(team, call), pattern);
    REFUSED(corale_start(team, call, &request), pattern);
    REFUSED(corale_prepare(team, call, &request), pattern);
    REQUIRE(!request);
}

static void refuse_bad_calls(corale_team *team)
{
    const corale_type *type = CORALE_INT32;
    const size_t ones[] = {1, 1};
    const ptrdiff_t offsets[] = {0, 1};
    const corale_buffer send = {in, type, 1, ones, offsets};
    const corale_buffer recv = {out, type, 1, ones, offsets};
    const struct {
        corale_call call;
        const char *pattern;
    } cases[] = {
        {{CORALE_COLLECTIVES}, "no collective"},
        {{CORALE_BCAST, .recv = recv, .root = 2}, "bcast*no root 2"},
        {{CORALE_GATHER, send, recv, .root = -1}, "gather*no root -1"},
        {{CORALE_BCAST, .recv = {NULL, type, 1}}, "`recv` is NULL"},
        {{CORALE_BCAST, .recv = {CORALE_IN_PLACE, type, 1}}, "CORALE_IN_PLACE"},
        {{CORALE_BCAST, .recv = {out, NULL, 1}}, "no type"},
        {{CORALE_BCAST, .recv = {out, type, SIZE_MAX}}, "too large"},
        {{CORALE_ALLTOALL, {in, type, SIZE_MAX / 8}, {out, type, SIZE_MAX / 8}}, "too large"},
        {{CORALE_ALLREDUCE, {NULL}, recv, CORALE_SUM}, "`send` is NULL"},
        {{CORALE_ALLREDUCE, send, {NULL, type, 1}, CORALE_SUM}, "`recv` is NULL"},
        {{CORALE_ALLREDUCE, send, {CORALE_IN_PLACE, type, 1}, CORALE_SUM}, "`recv`"},
        {{CORALE_REDUCE, {CORALE_IN_PLACE}, recv, CORALE_SUM, 1}, "IN_PLACE"},
        {{CORALE_GATHER, {CORALE_IN_PLACE, type, 1}, recv, .root = 1}, "IN_PLACE"},
        {{CORALE_ALLREDUCE, send, {out, CORALE_FLOAT, 1}, {CORALE_OP_BXOR}}, "bxor*float"},
        {{CORALE_ALLREDUCE, send, recv, {CORALE_OP_MAXLOC}}, "maxloc*int32"},
        {{CORALE_SCAN, send, recv, {CORALE_OP_USER}}, "function"},
        {{CORALE_SCAN, send, recv, {(corale_op_code)99}}, "`op`"},
        {{CORALE_ALLGATHER, {in, type, 2}, recv}, "differ in the size"},
        {{CORALE_ALLGATHERV, send, {out, type}}, "no `counts`"},
        {{CORALE_ALLTOALLV, {in, type, 0, ones}, recv}, "`send` has no `offsets`"},
        {{CORALE_ALLTOALLW, send, recv}, "no `types`"},
        {{CORALE_REDUCE_SCATTER, send, {out, type}, CORALE_SUM}, "no `counts`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        doing("case %zu", i);
        refuse_in_every_form(team, &cases[i].call, cases[i].pattern);
    }
    refuse_in_every_form(team, NULL, "`call` is NULL");
    refuse_in_every_form(NULL, &(corale_call){CORALE_BARRIER}, "`team` is NULL");
}

JOB_TEST(a_refused_call_on_one_rank_leaves_the_team_in_step, 2)
{
    corale_team *team = member_team(self);
    if (self->rank == 0)
        refuse_bad_calls(team);
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 3});
    corale_team_free(team);
}

JOB_TEST(misused_requests_are_refused, 2)
{
    corale_team *team = member_team(self);
    const corale_call barrier = {CORALE_BARRIER};
    corale_request *started = NULL;
    corale_request *prepared = NULL;
    bool complete = false;
    REFUSED(corale_start(team, &barrier, NULL), "`request` is NULL");
    REFUSED(corale_wait(NULL), "`request` is NULL");
    REFUSED(corale_test(NULL, &complete), "`request` is NULL");
    REFUSED(corale_restart(NULL), "NULL");
    REQUIRE_OK(corale_start(team, &barrier, &started));
    REFUSED(corale_test(started, NULL), "`complete` is NULL");
    REFUSED(corale_restart(started), "not from corale_prepare");
    REQUIRE_OK(corale_prepare(team, &barrier, &prepared));
    if (self->rank == 1)
        member_meet(self);
    REQUIRE_OK(corale_restart(prepared));
    if (self->rank == 0) {
        REFUSED(corale_restart(prepared), "still running");
        member_meet(self);
    }
    corale_request_free(started);
    corale_request_free(prepared);
    corale_request_free(NULL);
    corale_team_free(team);
}

static int failing_allgather(void *context, const void *mine, void *all, size_t bytes)
{
    (void)context;
    memcpy(all, mine, bytes);
    return 42;
}

JOB_TEST(impossible_teams_are_refused, 1)
{
    char long_name[66] = {0};
    corale_team *team = NULL;
    memset(long_name, 'x', sizeof long_name - 1);
    REFUSED(corale_team_create(NULL, &team), "`host` is NULL");
    REFUSED(corale_team_create(&(corale_host){0, 1}, &team), "`allgather` is NULL");
    REFUSED(corale_team_create(&(corale_host){2, 2, failing_allgather}, &team), "no rank 2");
    REQUIRE_ERROR(corale_team_create(&(corale_host){0, 2, failing_allgather}, &team), CORALE_ERR_HOST, "42");
    REQUIRE_ERROR(corale_team_create(&(corale_host){0, INT32_MAX, failing_allgather}, &team), CORALE_ERR_RESOURCE,
                  "at most");
    REFUSED(corale_team_join("", 0, 1, &team), "1 to 64 bytes");
    REFUSED(corale_team_join(long_name, 0, 1, &team), "1 to 64 bytes");
    REFUSED(corale_team_join("name", -1, 2, &team), "no rank -1");
    REFUSED(corale_team_join("name", 0, INT32_MAX, &team), "at most");
    REQUIRE(!team);
    corale_team_free(NULL);
}

JOB_TEST(bad_types_and_buffers_are_refused, 1)
{
    corale_type *type = NULL;
    void *buffer = NULL;
    REQUIRE(!corale_basic_type(CORALE_BASICS));
    REFUSED(corale_type_create(NULL, 1, 4, &type), "`fields` is NULL");
    REFUSED(corale_type_create(&(corale_field){NULL, 1, 0, 1}, 1, 4, &type), "field 0 has no type");
    REFUSED(corale_alloc(1, NULL), "`buffer` is NULL");
    REQUIRE_ERROR(corale_alloc(SIZE_MAX, &buffer), CORALE_ERR_RESOURCE, "CORALE_SHARED_LIMIT");
    REFUSED(corale_free(in), "not a live buffer");
    REQUIRE_OK(corale_alloc(0, &buffer));
    REQUIRE_OK(corale_free(buffer));
    REFUSED(corale_free(buffer), "not a live buffer");
}

SUITE(cmocka_unit_test(a_refused_call_on_one_rank_leaves_the_team_in_step),
      cmocka_unit_test(misused_requests_are_refused), cmocka_unit_test(impossible_teams_are_refused),
      cmocka_unit_test(bad_types_and_buffers_are_refused))
