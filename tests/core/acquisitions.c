/* What the engine asks of the system: any request may fail, and a small call makes none. The linker sends
 * them through the wrappers below. */
#include "core/collectives.h"
#include "core/lane.h"
#include "support/confine.h"
#include "support/suite.h"
#include "support/trial.h"
#include "support/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool watching;
static size_t requests;
static size_t doomed; /* the request that fails, counting from 1 */
static size_t locks;

static bool fails(void)
{
    if (!watching || ++requests != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

#define FALLIBLE(type, name, failure, parameters, arguments)                                                           \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters                                                                                      \
    {                                                                                                                  \
        return fails() ? (failure) : __real_##name arguments;                                                          \
    }

/* clang-format off */
FALLIBLE(void *, malloc, NULL, (size_t bytes), (bytes))
FALLIBLE(void *, calloc, NULL, (size_t count, size_t size), (count, size))
FALLIBLE(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
FALLIBLE(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), (alignment, bytes))
FALLIBLE(void *, tsearch, NULL, (const void *key, void **root, comparison_fn_t order), (key, root, order))
FALLIBLE(int, posix_fallocate64, ENOSPC, (int file, off_t offset, off_t bytes), (file, offset, bytes))
FALLIBLE(int, open64, -1, (const char *path, int flags, mode_t mode), (path, flags, mode))
FALLIBLE(ssize_t, pwrite64, -1, (int file, const void *data, size_t bytes, off_t at), (file, data, bytes, at))
FALLIBLE(void *, mmap64, MAP_FAILED, (void *at, size_t bytes, int access, int flags, int file, off_t offset),
         (at, bytes, access, flags, file, offset))
/* clang-format on */

int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks += watching;
    return __real_pthread_mutex_lock(mutex);
}

static corale_status stop_watching(corale_status status)
{
    watching = false;
    return status;
}

#define WATCHED(call) stop_watching((watching = true, (call)))

/* ---- Failures ---- */

enum { RANKS = 3, STRUCK = 0, FIRST_STATUS = 1 };

/* A step that fails must do so on every rank alike, and then work when it is tried again. */
static bool all_succeeded(struct member *self, corale_status status)
{
    self->notes[FIRST_STATUS + self->rank] = status;
    member_meet(self);
    REQUIRE(self->notes[FIRST_STATUS] == status);
    member_meet(self);
    return status == CORALE_OK;
}

static void use_local_resources(void)
{
    corale_type *type = NULL;
    void *buffer = NULL;
    /* It outgrows its room twice, and its first field needs a spacing. */
    corale_field fields[6] = {{CORALE_INT32, 1, 0, 100, 8}};
    for (size_t i = 1; i < COUNT_OF(fields); i++)
        fields[i] = (corale_field){CORALE_INT32, 1, (ptrdiff_t)i * 1000, 2, 8};
    if (WATCHED(corale_type_create(fields, COUNT_OF(fields), 8, &type)) != CORALE_OK)
        REQUIRE(!type);
    if (WATCHED(corale_alloc(MIB, &buffer)) == CORALE_OK)
        ((volatile char *)buffer)[MIB - 1] = 1;
    corale_type_free(type);
    REQUIRE_OK(corale_free(buffer));
}

static void run_in_every_form(struct member *self, corale_team *team)
{
    struct trial *trial = trial_create(&(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 5000}, self->rank, self->size);
    const corale_call *call = trial_load(trial);
    corale_request *request = NULL;
    trial_check(trial, WATCHED(corale_run(team, call)));

    trial_load(trial);
    if (WATCHED(corale_start(team, call, &request)) != CORALE_OK)
        REQUIRE_OK(corale_start(team, call, &request));
    trial_check(trial, WATCHED(corale_wait(request)));
    corale_request_free(request);

    trial_load(trial);
    if (!all_succeeded(self, WATCHED(corale_prepare(team, call, &request))))
        REQUIRE_OK(corale_prepare(team, call, &request));
    REQUIRE_OK(WATCHED(corale_restart(request)));
    trial_check(trial, WATCHED(corale_wait(request)));
    corale_request_free(request);
    trial_free(trial);
}

/* The working memory of a user op is the one thing that a call cannot do without. */
static void reduce_large_elements(struct member *self, corale_team *team)
{
    struct question question = {CORALE_ALLREDUCE, 0, USER_SUM, 5000, .group = 5000};
    struct trial *trial = trial_create(&question, self->rank, self->size);
    const corale_call *call = trial_load(trial);
    corale_status status = WATCHED(corale_run(team, call));
    if (status == CORALE_OK)
        trial_check(trial, status);
    else
        REQUIRE_ERROR(status, CORALE_ERR_RESOURCE, "rank 2 has no memory");
    trial_free(trial);
}

static void live_through_a_failure(struct member *self)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    size_t descriptors = usage_descriptors();
    doomed = self->rank == RANKS - 1 ? *(const size_t *)self->argument : 0;
    doing("rank %d, when request %zu fails", self->rank, *(const size_t *)self->argument);
    REQUIRE_OK(corale_set("ring", "64K"));
    REQUIRE_OK(corale_set("timeout", "20"));
    REQUIRE_OK(corale_set("topology", "package:2 core:1 pu:1"));
    if (!all_succeeded(self, WATCHED(corale_team_create(&host, &team))))
        team = member_team(self);
    use_local_resources();
    run_in_every_form(self, team);
    reduce_large_elements(self, team);
    corale_team_free(team);
    member_meet(self);
    corale_team_free(member_team(self));
    REQUIRE(usage_descriptors() == descriptors + 1 && usage_shared_bytes() < MIB / 2);
    self->notes[STRUCK] |= doomed && requests >= doomed;
}

TEST(a_failure_of_any_request_gives_an_agreed_error_or_the_right_result)
{
    size_t request = 0;
    for (bool struck = true; struck;) {
        request++;
        struct job *job = job_start(RANKS, live_through_a_failure, &request);
        assert_true(job_wait(job, -1));
        struck = job_notes(job)[STRUCK];
        job_free(job);
    }
    print_message("%zu requests failed in turn\n", request - 1);
    assert_true(request > 30);
}

/* ---- A user op's workspace ---- */

enum { ROWS = 512, COLUMNS = 2048 };

static void add_columns(const void *left, void *right, size_t count, void *context __attribute__((unused)))
{
    for (size_t column = 0; column < count; column++)
        for (size_t at = column; at < (size_t)ROWS * COLUMNS; at += COLUMNS)
            ((uint64_t *)right)[at] += ((const uint64_t *)left)[at];
}

/* One column spans the whole matrix, and so does its workspace. The call takes dozens of folds. */
JOB_TEST(the_columns_of_a_matrix_are_folded_in_one_workspace, 2)
{
    static uint64_t matrix[ROWS * COLUMNS];
    corale_team *team = member_team(self);
    corale_type *column = NULL;
    REQUIRE_OK(corale_type_create(&(corale_field){CORALE_UINT64, 1, 0, ROWS, 8L * COLUMNS}, 1, 8, &column));
    REQUIRE_OK(corale_bcast(team, matrix, MIB, CORALE_BYTE, 0)); /* for the ring */
    for (size_t at = 0; at < COUNT_OF(matrix); at++)
        matrix[at] = at + (size_t)self->rank;
    REQUIRE_OK(WATCHED(
        corale_allreduce(team, CORALE_IN_PLACE, matrix, COLUMNS, column, corale_user_op(add_columns, NULL, true))));
    for (size_t at = 0; at < COUNT_OF(matrix); at++)
        REQUIRE(matrix[at] == 2 * at + 1);
    REQUIRE(requests == 1);
    corale_type_free(column);
    corale_team_free(team);
}

/* ---- The path of a small call ---- */

enum { ENTERED, FINISHED };

/* Leaves what this test itself needs, which is to sleep, to complain and to exit. */
static void forbid_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    confine_system_calls(rules, COUNT_OF(rules));
}

static void await_note(const struct member *self, int note, uint64_t turn)
{
    while (self->notes[note] < turn)
        sleep_ns(20 * MICROSECOND);
}

static uint64_t current_turn;

/* Rank 1 goes first and stays here, awake, so that rank 0 has nobody to wait for and nobody to wake. */
static void let_rank_0_go(void *member)
{
    const struct member *self = member;
    self->notes[ENTERED] = current_turn;
    await_note(self, FINISHED, current_turn);
}

static void call_with_no_system_calls(struct member *self)
{
    struct trial *trials[2 * CORALE_COLLECTIVES];
    corale_host host = member_host(self);
    corale_team *team = NULL;
    host.progress = self->rank == 1 ? let_rank_0_go : NULL;
    REQUIRE_OK(corale_team_create(&host, &team));
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct question question = {(corale_collective)(i / 2), (int)(i % 2), i % 2 ? USER_SUM : DOUBLE_SUM, 12,
                                    3 * (i % 2)};
        trial_run(team, &question);
        trials[i] = trial_create(&question, self->rank, self->size);
    }
    member_meet(self);
    REQUIRE_OK(corale_barrier(team));
    member_meet(self);
    if (self->rank == 0)
        forbid_system_calls();
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        const corale_call *call = trial_load(trials[i]);
        current_turn = i + 1;
        if (self->rank == 0) {
            await_note(self, ENTERED, current_turn);
            team->blocking->box->bell = 0; /* on a busy machine, rank 1 may have got ready to sleep in the last turn */
        }
        trial_check(trials[i], WATCHED(corale_run(team, call)));
        if (self->rank == 0)
            self->notes[FINISHED] = current_turn;
        else
            let_rank_0_go(self);
    }
    REQUIRE(self->rank == 1 || (requests == 0 && locks == 0));
    _exit(EXIT_SUCCESS);
}

TEST(a_small_call_has_no_allocation_lock_or_system_call)
{
#if defined(CORALE_SANITIZED)
    print_message("A sanitizer makes system calls of its own.\n");
    skip();
#endif
    assert_true(job_run(2, call_with_no_system_calls, NULL));
}

SUITE(cmocka_unit_test(a_failure_of_any_request_gives_an_agreed_error_or_the_right_result),
      cmocka_unit_test(the_columns_of_a_matrix_are_folded_in_one_workspace),
      cmocka_unit_test(a_small_call_has_no_allocation_lock_or_system_call))
