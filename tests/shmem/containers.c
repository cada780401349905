/* Containers and limits: a poor /dev/shm, few descriptors, other users, other namespaces, a CPU quota. */
#include "core/card.h"
#include "core/form.h"
#include "shmem/cgroups.h"
#include "support/confine.h"
#include "support/mixture.h"
#include "support/suite.h"
#include "support/usage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { NOBODY_USER = 65534 };

/* A test that prepares namespaces in a process of its own, and starts its ranks from there. */
#define CONFINED_TEST(name)                                                                                            \
    static rank_function name##_confined;                                                                              \
    TEST(name)                                                                                                         \
    {                                                                                                                  \
        skip_unless_confinable();                                                                                      \
        assert_true(job_run(1, name##_confined, NULL));                                                                \
    }                                                                                                                  \
    static void name##_confined(struct member *self __attribute__((unused)))

static void work_on(corale_team *team)
{
    uint64_t random = 1;
    for (int i = 0; i < 5; i++)
        mixture_run(team, &random, 100000);
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 200000});
}

static void work(struct member *self)
{
    corale_team *team = member_team(self);
    work_on(team);
    corale_team_free(team);
}

static void work_without_dev_shm(struct member *self)
{
    corale_machine machine;
    work(self);
    REQUIRE_OK(corale_machine_describe(&machine));
    REQUIRE(!machine.uses_dev_shm);
}

static void fill_dev_shm(void)
{
    static const char page[4 * KIB];
    int file = open("/dev/shm/filler", O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR);
    while (write(file, page, sizeof page) > 0) {
    }
    REQUIRE(errno == ENOSPC);
    close(file);
}

CONFINED_TEST(a_tiny_full_read_only_or_absent_dev_shm_is_done_without)
{
    confine_mount("/dev/shm", "size=1m");
    REQUIRE(job_run(3, work_without_dev_shm, NULL));
    fill_dev_shm();
    REQUIRE(job_run(3, work_without_dev_shm, NULL));
    confine_mount("/dev/shm", "size=1000g");
    REQUIRE(mount("none", "/dev/shm", NULL, MS_REMOUNT | MS_RDONLY, NULL) == 0);
    REQUIRE(job_run(3, work_without_dev_shm, NULL));
    confine_mount("/dev", "size=1m");
    REQUIRE(job_run(3, work_without_dev_shm, NULL));
}

static void mount_room_for(double ranks)
{
    char options[32];
    snprintf(options, sizeof options, "size=%.0fm", 4 * ranks);
    REQUIRE_OK(corale_set("memory", "4M"));
    confine_mount("/dev/shm", options);
}

static void work_while_dev_shm_fills(struct member *self)
{
    corale_team *team = member_team(self);
    corale_team *second = NULL;
    corale_host host = member_host(self);
    void *buffer = NULL;
    if (self->rank == 0)
        fill_dev_shm();
    member_meet(self);
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
        trial_run(team, &(struct question){collective, 1, INT_SUM, 5000});
    REQUIRE_ERROR(corale_team_create(&host, &second), CORALE_ERR_RESOURCE, "/dev/shm*No space");
    REQUIRE_ERROR(corale_alloc(MIB, &buffer), CORALE_ERR_RESOURCE, "/dev/shm*No space");
    member_meet(self);

    REQUIRE(self->rank != 0 || unlink("/dev/shm/filler") == 0);
    member_meet(self);
    for (int i = 0; i < 100; i++)
        trial_run(team, &(struct question){CORALE_BCAST, 0, BYTE_SUM, 2000});
    corale_region control;
    corale_region ring;
    corale_team_regions(team, &control, &ring);
    REQUIRE(ring.bytes > 0);
    corale_team_free(team);
}

CONFINED_TEST(a_dev_shm_that_fills_later_raises_no_signal_and_rings_come_once_it_empties)
{
    mount_room_for(get_nprocs() + 1);
    REQUIRE(job_run(3, work_while_dev_shm_fills, NULL));
}

/* Together they could fill it, and the host MPI's own pages would raise SIGBUS. */
CONFINED_TEST(a_dev_shm_with_room_for_only_some_ranks_of_a_full_node_is_done_without)
{
    mount_room_for(get_nprocs() - 0.25);
    REQUIRE(job_run(3, work_without_dev_shm, NULL));
}

static void look_for_a_name(struct member *self)
{
    const struct segment *arena = NULL;
    struct dirent **entries = NULL;
    struct stat file;
    work(self);
    REQUIRE_OK(form_open_arena(&arena));
    REQUIRE(arena->in_dev_shm && fstat(arena->address.descriptor, &file) == 0);
    REQUIRE(file.st_nlink == 0 && (file.st_mode & ALLPERMS) == (S_IRUSR | S_IWUSR));
    REQUIRE(fcntl(arena->address.descriptor, F_GETFD) & FD_CLOEXEC);
    REQUIRE(scandir("/dev/shm", &entries, NULL, NULL) == 2); /* . and .. */
    free(entries[0]);
    free(entries[1]);
    free(entries);
}

CONFINED_TEST(a_segment_has_no_name_and_is_for_its_owner_alone)
{
    confine_mount("/dev/shm", "size=1000g");
    REQUIRE(job_run(2, look_for_a_name, NULL));
}

/* ---- Ranks that cannot reach each other ---- */

static void require_apart(struct member *self)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_UNREACHABLE, "ranks 0 and 2 cannot share memory");

    /* What the MPI layer asks for: the others still form a node. */
    struct nodes nodes;
    REQUIRE_OK(team_form(&host, NULL, &nodes, &team));
    REQUIRE(nodes.count == 2 && corale_team_size(team) == (self->rank == 2 ? 1 : 2));
    work_on(team);
    free(nodes.node_of);
    corale_team_free(team);
}

static void stand_in_for(struct member *self)
{
    REQUIRE(getpid() == 1);
    require_apart((struct member *)self->argument);
    _exit(EXIT_SUCCESS); /* LeakSanitizer cannot work with another namespace's /proc */
}

static void part_by_pid_namespace(struct member *self)
{
    if (self->rank != 2) {
        require_apart(self);
        return;
    }
    confine(CLONE_NEWPID);
    _exit(!job_run(1, stand_in_for, self));
}

static void part_by_host_name(struct member *self)
{
    if (self->rank == 2) {
        confine(CLONE_NEWUTS);
        REQUIRE(sethostname("elsewhere", 9) == 0);
    }
    require_apart(self);
}

CONFINED_TEST(a_rank_in_another_pid_namespace_or_with_another_host_name_is_another_node)
{
    confine(0);
    REQUIRE(job_run(3, part_by_pid_namespace, NULL));
    REQUIRE(job_run(3, part_by_host_name, NULL));
}

JOB_TEST(a_rank_that_is_not_dumpable_is_another_node, 3)
{
    REQUIRE(prctl(PR_SET_DUMPABLE, self->rank != 2) == 0);
    require_apart(self);
    prctl(PR_SET_DUMPABLE, 1);
}

static bool become_ordinary(void)
{
    return setgroups(0, NULL) == 0 && setgid(NOBODY_USER) == 0 && setuid(NOBODY_USER) == 0 &&
           prctl(PR_SET_DUMPABLE, 1) == 0;
}

JOB_TEST(an_ordinary_user_needs_no_privilege, 3)
{
    if (!become_ordinary())
        print_message("Staying user %u.\n", geteuid());
    work(self);
}

static void part_by_user(struct member *self)
{
    const struct segment *arena = NULL;
    struct segment_address addresses[3];
    char *base = NULL;
    corale_host host = member_host(self);
    REQUIRE(self->rank != 2 || become_ordinary());
    require_apart(self);
    REQUIRE_OK(form_open_arena(&arena));
    host.allgather(self, &arena->address, addresses, sizeof *addresses);
    if (self->rank == 2)
        REQUIRE_ERROR(segment_attach(&addresses[0], &base), CORALE_ERR_UNREACHABLE, "Permission denied");
    member_meet(self);
}

static void try_becoming_ordinary(struct member *self)
{
    self->notes[0] = geteuid() != NOBODY_USER && become_ordinary();
}

TEST(another_user_is_another_node_and_cannot_open_a_segment)
{
    struct job *probe = job_start(1, try_becoming_ordinary, NULL);
    bool possible = job_wait(probe, -1) && job_notes(probe)[0];
    job_free(probe);
    if (!possible) {
        print_message("Only root can run ranks as two users.\n");
        skip();
    }
    assert_true(job_run(3, part_by_user, NULL));
}

/* ---- Limits ---- */

static void limit(int resource, rlim_t value)
{
    struct rlimit limits;
    REQUIRE(getrlimit(resource, &limits) == 0);
    limits.rlim_cur = value < limits.rlim_max ? value : limits.rlim_max;
    REQUIRE(setrlimit(resource, &limits) == 0);
}

JOB_TEST(two_free_descriptors_are_enough_for_any_team, 12)
{
    closefrom(STDERR_FILENO + 1);
    limit(RLIMIT_NOFILE, STDERR_FILENO + 3);
    work(self);
    limit(RLIMIT_NOFILE, 64);
}

JOB_TEST(too_few_descriptors_on_one_rank_fail_the_team_on_all, 3)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    closefrom(STDERR_FILENO + 1);
    REQUIRE_OK(corale_set("topology", "core:3 pu:1"));
    for (rlim_t spare = 0; spare < 2; spare++) {
        limit(RLIMIT_NOFILE, self->rank == 1 ? STDERR_FILENO + 1 + spare : 64);
        REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_RESOURCE,
                      self->rank == 1 ? "Too many open files" : "rank 1");
    }
    limit(RLIMIT_NOFILE, 64);
    work(self);
}

JOB_TEST(limits_on_file_size_and_address_space_raise_no_signal, 3)
{
    limit(RLIMIT_FSIZE, (rlim_t)4 * MIB);
    limit(RLIMIT_AS, usage_status_bytes("VmSize") + (rlim_t)512 * MIB);
    work(self);
    limit(RLIMIT_AS, RLIM_INFINITY);
    limit(RLIMIT_FSIZE, RLIM_INFINITY);
}

JOB_TEST(buffers_that_nearly_fill_the_arena_leave_a_smaller_ring, 2)
{
    void *buffers[3];
    limit(RLIMIT_FSIZE, (rlim_t)4 * MIB);
    corale_team *team = member_team(self);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        REQUIRE_OK(corale_alloc(MIB, &buffers[i]));
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 50000});
    REQUIRE(team->blocking->chunk == team->chunk / 2);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        REQUIRE_OK(corale_free(buffers[i]));
    corale_team_free(team);
    limit(RLIMIT_FSIZE, RLIM_INFINITY);
}

/* ---- Crowding ---- */

/* Ranks are dealt to two machines, and there to three masks of four CPUs. The 25th is a fifth on one mask. */
JOB_TEST(only_the_machine_with_an_overfull_mask_is_crowded, 1)
{
    struct card cards[25] = {0};
    int scratch[COUNT_OF(cards)];
    for (size_t rank = 0; rank < COUNT_OF(cards); rank++)
        cards[rank] = (struct card){.machine = rank % 2, .affinity = {rank / 2 % 3, 4}};
    for (int size = 24; size <= 25; size++)
        for (int rank = 0; rank < size; rank++)
            REQUIRE(cards_crowding(cards, size, rank, scratch) ==
                    (size == 25 && rank % 2 == 0 ? CROWDING_CPUS : CROWDING_NONE));
}

/* Ranks are dealt to three containers on one large machine, each with a quota of eight CPUs. */
JOB_TEST(a_quota_counts_only_the_ranks_that_share_it, 1)
{
    struct card cards[25] = {0};
    int scratch[COUNT_OF(cards)];
    for (size_t rank = 0; rank < COUNT_OF(cards); rank++)
        cards[rank] = (struct card){.affinity = {0, 128}, .cpu_quota = 8, .quota_group = rank % 3};
    REQUIRE(cards_crowding(cards, 24, 5, scratch) == CROWDING_NONE);
    REQUIRE(cards_crowding(cards, 25, 5, scratch) == CROWDING_QUOTA);
    /* With eight CPUs of its own, a container cannot overdraw its quota. */
    for (size_t rank = 0; rank < COUNT_OF(cards); rank++)
        cards[rank].affinity = (struct affinity){rank % 3, 8};
    REQUIRE(cards_crowding(cards, 25, 5, scratch) == CROWDING_CPUS);
}

JOB_TEST(more_ranks_than_cpus_is_crowding, 2)
{
    cpu_set_t one;
    if (self->rank == 0)
        self->notes[0] = (uint64_t)sched_getcpu();
    member_meet(self);
    CPU_ZERO(&one);
    CPU_SET(self->notes[0], &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    corale_team *team = member_team(self);
    REQUIRE(team->manners.crowding != CROWDING_NONE);
    work_on(team);
    corale_team_free(team);
}

/* Files that stand in for the kernel's, so that no real cgroup is needed. */
static void pretend_cgroups(const char *membership)
{
    confine_mount("/sys/fs/cgroup", "size=1m");
    REQUIRE(mkdir("/sys/fs/cgroup/cpu", 0700) == 0 && mkdir("/sys/fs/cgroup/job", 0700) == 0 &&
            mkdir("/sys/fs/cgroup/job/step", 0700) == 0);
    REQUIRE(write_text("/sys/fs/cgroup/job/cpu.max", "50000 100000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/job/step/cpu.max", "max 100000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "75000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/job/memory.max", "300000000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/job/step/memory.max", "max\n"));
    REQUIRE(mkdir("/sys/fs/cgroup/memory", 0700) == 0);
    REQUIRE(write_text("/sys/fs/cgroup/memory/memory.limit_in_bytes", "400000000\n"));
    REQUIRE(write_text("/sys/fs/cgroup/membership", membership));
    REQUIRE(mount("/sys/fs/cgroup/membership", "/proc/self/cgroup", NULL, MS_BIND, NULL) == 0);
}

struct quota_case {
    const char *membership;
    double quota;
    const char *group;
    size_t memory;
};

static void work_under_a_quota(struct member *self)
{
    const struct quota_case *expected = self->argument;
    pretend_cgroups(expected->membership);
    corale_team *team = member_team(self);
    struct stat group = {0};
    REQUIRE(!expected->group || stat(expected->group, &group) == 0);
    REQUIRE(cgroups_cpu_quota().group == group.st_ino);
    REQUIRE(cgroups_cpu_quota().cpus == expected->quota && cgroups_memory_limit() == expected->memory);
    REQUIRE((team->manners.crowding == CROWDING_QUOTA) == (expected->quota > 0));
    work_on(team);
    corale_team_free(team);
}

CONFINED_TEST(a_quota_of_either_cgroup_version_is_crowding)
{
    static const struct quota_case cases[] = {
        {"0::/job/step\n", 0.5, "/sys/fs/cgroup/job", 300000000},
        {"5:memory:/docker/abc\n4:cpuset:/\n3:cpu,cpuacct:/docker/abc\n0::/\n", 0.75, "/sys/fs/cgroup/cpu", 400000000},
        {"0::/free\n", 0, NULL, SIZE_MAX}};
    confine(0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        REQUIRE(job_run(2, work_under_a_quota, &cases[i]));
}

SUITE(cmocka_unit_test(a_tiny_full_read_only_or_absent_dev_shm_is_done_without),
      cmocka_unit_test(a_dev_shm_that_fills_later_raises_no_signal_and_rings_come_once_it_empties),
      cmocka_unit_test(a_dev_shm_with_room_for_only_some_ranks_of_a_full_node_is_done_without),
      cmocka_unit_test(a_segment_has_no_name_and_is_for_its_owner_alone),
      cmocka_unit_test(a_rank_in_another_pid_namespace_or_with_another_host_name_is_another_node),
      cmocka_unit_test(a_rank_that_is_not_dumpable_is_another_node),
      cmocka_unit_test(an_ordinary_user_needs_no_privilege),
      cmocka_unit_test(another_user_is_another_node_and_cannot_open_a_segment),
      cmocka_unit_test(two_free_descriptors_are_enough_for_any_team),
      cmocka_unit_test(too_few_descriptors_on_one_rank_fail_the_team_on_all),
      cmocka_unit_test(limits_on_file_size_and_address_space_raise_no_signal),
      cmocka_unit_test(buffers_that_nearly_fill_the_arena_leave_a_smaller_ring),
      cmocka_unit_test(only_the_machine_with_an_overfull_mask_is_crowded),
      cmocka_unit_test(a_quota_counts_only_the_ranks_that_share_it), cmocka_unit_test(more_ranks_than_cpus_is_crowding),
      cmocka_unit_test(a_quota_of_either_cgroup_version_is_crowding))
