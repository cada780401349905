/* Large scatters, whose receivers may fetch their blocks from the root's private memory. */
#include "shmem/process.h"
#include "support/confine.h"
#include "support/suite.h"
#include "support/trial.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RANKS = 4, ROOT = 1, BLOCK = 3 * MIB + 5 };

/* Linked in place of process_vm_readv. */
static int reads;
static int good_reads = INT32_MAX;
static int refusal;
ssize_t __real_process_vm_readv(pid_t pid, const struct iovec *here, unsigned long count, const struct iovec *there,
                                unsigned long far_count, unsigned long flags);
ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *here, unsigned long count, const struct iovec *there,
                                unsigned long far_count, unsigned long flags)
{
    if (++reads <= good_reads)
        return __real_process_vm_readv(pid, here, count, there, far_count, flags);
    memset(here->iov_base, 0xee, here->iov_len / 2);
    errno = refusal;
    return refusal ? -1 : (ssize_t)here->iov_len / 2;
}

static unsigned char send[RANKS * BLOCK];
static unsigned char recv[BLOCK];
static const corale_call *scatter(void)
{
    static corale_call call;
    call = (corale_call){CORALE_SCATTER, {send, CORALE_BYTE, BLOCK}, {recv, CORALE_BYTE, BLOCK}, .root = ROOT};
    return &call;
}

static unsigned char byte_at(size_t at)
{
    return (unsigned char)(at % 251);
}

static void require_block(int rank)
{
    for (size_t at = 0; at < BLOCK; at++)
        REQUIRE(recv[at] == byte_at((size_t)rank * BLOCK + at));
}

/* Its non-blocking lane has a ring, so that a root can start a scatter alone. To read, a test must ask with "yes":
 * it may itself run under a filter. */
static corale_team *ready_team(struct member *self, const char *cross_memory)
{
    corale_request *request = NULL;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    REQUIRE_OK(corale_set("crowded", "no"));
    REQUIRE_OK(corale_set("cross_memory", cross_memory));
    corale_team *team = member_team(self);
    REQUIRE_OK(corale_start(team, &(corale_call){CORALE_BCAST, .recv = {recv, CORALE_BYTE, MIB}}, &request));
    REQUIRE_OK(corale_wait(request));
    corale_request_free(request);
    for (size_t at = 0; self->rank == ROOT && at < sizeof send; at++)
        send[at] = byte_at(at);
    member_meet(self);
    return team;
}

/* The root has made its offers when this returns, and does nothing more until it waits. */
static corale_request *start_at_root_first(struct member *self, corale_team *team)
{
    corale_request *request = NULL;
    if (self->rank != ROOT)
        member_meet(self);
    REQUIRE_OK(corale_start(team, scatter(), &request));
    if (self->rank == ROOT)
        member_meet(self);
    return request;
}

static void try_reading_the_parent(struct member *self)
{
    static char byte;
    struct iovec place = {&byte, 1};
    self->notes[0] = __real_process_vm_readv(getppid(), &place, 1, &place, 1, 0) == 1;
}

static void skip_unless_allowed(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    struct job *probe = job_start(1, try_reading_the_parent, NULL);
    bool allowed = job_wait(probe, -1) && job_notes(probe)[0];
    job_free(probe);
    if (!allowed) {
        print_message("This system denies cross-memory attach.\n");
        skip();
    }
}

static void finish_before_the_root(struct member *self)
{
    corale_team *team = ready_team(self, "yes");
    corale_request *request = start_at_root_first(self, team);
    if (self->rank == ROOT)
        member_meet(self);
    REQUIRE_OK(corale_wait(request));
    if (self->rank != ROOT)
        member_meet(self);
    require_block(self->rank);
    corale_request_free(request);
    /* The trial overwrites the root's buffer as soon as the call returns. */
    for (uint64_t seed = 0; seed < 6; seed++)
        trial_run(team, &(struct question){seed % 2 ? CORALE_SCATTER : CORALE_SCATTERV, (int)seed % RANKS, INT_SUM,
                                           (size_t)720 * KIB, .group = seed / 4 * 12, .seed = seed});
    corale_team_free(team);
}

TEST(receivers_finish_while_the_root_does_nothing)
{
    skip_unless_allowed();
    assert_true(job_run(RANKS, finish_before_the_root, NULL));
}

/* Rank 0 is denied, rank 2 meets memory that cannot be read, and rank 3 is cut short. */
static void be_refused(struct member *self)
{
    corale_team *team = ready_team(self, "yes");
    good_reads = self->rank;
    refusal = self->rank == 0 ? EPERM : self->rank == 2 ? EFAULT : 0;
    for (int round = 0; round < 2; round++) {
        corale_request *request = start_at_root_first(self, team);
        member_meet(self);
        REQUIRE_OK(corale_wait(request));
        corale_request_free(request);
        require_block(self->rank);
        memset(recv, 0, sizeof recv);
        member_meet(self);
    }
    REQUIRE(reads == (self->rank == ROOT ? 0 : self->rank == 0 ? 1 : self->rank + 2));
    corale_team_free(team);
}

TEST(what_cannot_be_read_comes_through_the_ring_and_a_denial_is_final)
{
    skip_unless_allowed();
    assert_true(job_run(RANKS, be_refused, NULL));
}

static void scatter_without_reading(struct member *self, corale_team *team)
{
    corale_request *request = start_at_root_first(self, team);
    member_meet(self);
    REQUIRE_OK(corale_wait(request));
    require_block(self->rank);
    REQUIRE(reads == 0);
    corale_request_free(request);
    corale_team_free(team);
}

JOB_TEST(a_root_with_cross_memory_off_is_not_read, RANKS)
{
    scatter_without_reading(self, ready_team(self, self->rank == ROOT ? "no" : "yes"));
}

JOB_TEST(receivers_with_cross_memory_off_do_not_read, RANKS)
{
    scatter_without_reading(self, ready_team(self, self->rank == ROOT ? "yes" : "no"));
}

JOB_TEST(by_default_a_filter_that_kills_readers_meets_none, RANKS)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    corale_team *team = ready_team(self, self->rank == ROOT ? "yes" : "");
    confine_system_calls(rules, COUNT_OF(rules));
    scatter_without_reading(self, team);
}

JOB_TEST(a_root_that_has_given_up_and_reused_its_buffer_gives_an_error, RANKS)
{
    REQUIRE_OK(corale_set("timeout", self->rank == ROOT ? "2" : "0"));
    corale_team *team = ready_team(self, "yes");
    corale_request *request = NULL;
    if (self->rank != ROOT)
        member_meet(self);
    REQUIRE_OK(corale_start(team, scatter(), &request));
    REQUIRE_ERROR(corale_wait(request), CORALE_ERR_TIMEOUT, "scatter*timed out");
    memset(send, 0, sizeof send);
    if (self->rank == ROOT)
        member_meet(self);
    member_meet(self);
    corale_request_free(request);
    corale_team_free(team);
}

static void outlive_the_root(struct member *self)
{
    corale_team *team = ready_team(self, "yes");
    corale_request *request = NULL;
    if (self->rank == ROOT) {
        self->notes[0] = (uint64_t)getpid();
        REQUIRE_OK(corale_start(team, scatter(), &request));
        raise(SIGKILL);
    }
    while (!self->notes[0] || process_lives((struct process){(int32_t)self->notes[0]}))
        sleep_ns(MILLISECOND);
    REQUIRE_OK(corale_start(team, scatter(), &request));
    REQUIRE_ERROR(corale_wait(request), CORALE_ERR_PEER_LOST, "rank 1 died");
    corale_request_free(request);
    corale_team_free(team);
}

TEST(a_root_that_dies_after_its_offers_is_named)
{
    assert_true(job_finish(job_start(RANKS, outlive_the_root, NULL), ROOT));
}

SUITE(cmocka_unit_test(receivers_finish_while_the_root_does_nothing),
      cmocka_unit_test(what_cannot_be_read_comes_through_the_ring_and_a_denial_is_final),
      cmocka_unit_test(a_root_with_cross_memory_off_is_not_read),
      cmocka_unit_test(receivers_with_cross_memory_off_do_not_read),
      cmocka_unit_test(by_default_a_filter_that_kills_readers_meets_none),
      cmocka_unit_test(a_root_that_has_given_up_and_reused_its_buffer_gives_an_error),
      cmocka_unit_test(a_root_that_dies_after_its_offers_is_named))
