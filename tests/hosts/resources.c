/* Memory, CPU time and descriptors: little is used, and little is needed. */
#include "trial.h"
#include "usage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* The sanitizer's quarantine and shadow grow with every allocation. */
static void check_growth(long before, long most)
{
    long growth = memory_in_use() - before;
    doing("memory grew by %ld KiB", growth / KIB);
    CHECK(growth <= most || getenv("SANITIZED"));
}

static void use_a_copy(int salt)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    check_sum(comm, salt);
    MPI_Comm_free(&comm);
}

static void use_many_copies(void)
{
    enum { LIVE = 1000 };
    MPI_Comm comms[LIVE];
    for (int i = 0; i < LIVE; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        check_sum(comms[i], i);
    }
    for (int i = 0; i < LIVE; i++) {
        check_sum(comms[i], -i);
        MPI_Comm_free(&comms[i]);
    }
}

/* The hosts take up to 20 KiB for each themselves. */
static void a_thousand_communicators_take_little_memory(void)
{
    long before = memory_in_use();
    use_many_copies();
    check_growth(before, 52L * MIB);
}

static void churn(int rounds)
{
    for (int round = 0; round < 100; round++)
        use_a_copy(round);
    long before = memory_in_use();
    for (int round = 0; round < rounds; round++)
        use_a_copy(round);
    check_growth(before, MIB);
}

static void freed_communicators_leave_nothing(void)
{
    churn(5000);
}

static void a_hundred_thousand_communicators_leave_nothing(void)
{
    churn(100000);
}

static void a_slow_rank_gets_small_messages_in_order(void)
{
    enum { CALLS = 500000 };
    long before = memory_in_use();
    for (int call = 0; call < 2 * CALLS; call++) {
        int value = world_rank == 0 || call >= CALLS ? call : -1;
        int sum = -1;
        if (world_rank == 1 && call % 50000 == 0)
            sleep_ms(2);
        if (call < CALLS)
            MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
        else
            MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
        CHECK(value == call && (call < CALLS || world_rank != 1 || sum == call * world_size));
    }
    check_growth(before, MIB);
}

static int *allocate_tagged(int count, int tag)
{
    int *memory = NULL;
    CHECK(MPI_Alloc_mem((MPI_Aint)count * (MPI_Aint)sizeof *memory, MPI_INFO_NULL, &memory) == MPI_SUCCESS);
    for (int i = 0; i < count; i++)
        memory[i] = world_rank == 0 ? tag : -1;
    MPI_Bcast(memory, count, MPI_INT, 0, MPI_COMM_WORLD);
    return memory;
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void memory_that_is_allocated_in_every_step_is_reused(void)
{
    enum { LIVE = 3, ROUNDS = 40, COUNT = 100000 };
    int *live[LIVE] = {0};
    int counts[LIVE] = {0};
    long before = memory_in_use();
    for (int round = 0; round < ROUNDS + LIVE; round++) {
        int slot = round % LIVE;
        for (int i = 0; i < counts[slot]; i++)
            CHECK(live[slot][i] == round - LIVE);
        CHECK(!live[slot] || MPI_Free_mem(live[slot]) == MPI_SUCCESS);
        if (round < ROUNDS)
            live[slot] = allocate_tagged(counts[slot] = (5000 + 50 * round) << round * 4 % 10, round);
    }
    check_growth(before, 40L * MIB);

    for (int round = 0; round < 2 * ROUNDS; round++) {
        before = round == ROUNDS ? page_faults() : before;
        MPI_Free_mem(allocate_tagged(COUNT, round));
    }
    CHECK(page_faults() - before < ROUNDS * 5L || getenv("SANITIZED"));
}

static void waiting_a_second_takes_little_cpu_time(void)
{
    check_sum(MPI_COMM_WORLD, 0);
    double before = cpu_seconds();
    sleep_ms(world_rank == 1 ? 1000 : 0);
    check_sum(MPI_COMM_WORLD, 1);
    doing("the wait took %.3f s of CPU time", cpu_seconds() - before);
    CHECK(cpu_seconds() - before < 0.1);
}

static void a_child_that_exits_leaves_its_parent_alone(void)
{
    int status = -1;
    check_sum(MPI_COMM_WORLD, 0);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    trials_run_each(MPI_COMM_WORLD);
}

/* ---- These need a particular setting or mount ---- */

static void every_collective_works(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    trials_run_each(comm);
    trials_run_each(MPI_COMM_WORLD);
    MPI_Comm_free(&comm);
}

/* The report shows who served the one exscan. */
static void service_returns_once_communicators_are_freed(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    use_many_copies();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    trial_run(&(struct plan){.collective = EXSCAN, .granule = 1, .granules = 1}, comm);
    MPI_Comm_free(&comm);
}

static void shm_may_fill_up_after_the_start(void)
{
    check_sum(MPI_COMM_WORLD, 0);
    int filler = open("/dev/shm", O_TMPFILE | O_RDWR, 0600);
    CHECK(filler >= 0);
    static const char page[4 * KIB];
    while (write(filler, page, sizeof page) > 0) {
    }
    check_sum(MPI_COMM_WORLD, 1);
    every_collective_works();
    use_many_copies();
    close(filler);
}

static void allocations_leave_room_in_shm(void)
{
    enum { COUNT = 64 * KIB };
    struct statvfs space;
    CHECK(statvfs("/dev/shm", &space) == 0);
    int buffers = (int)(space.f_blocks * space.f_frsize / (COUNT * sizeof(int)));
    int **live = allocate((size_t)buffers, sizeof *live);
    for (int i = 0; i < buffers; i++)
        live[i] = allocate_tagged(COUNT, i);
    CHECK(statvfs("/dev/shm", &space) == 0 && space.f_bavail > space.f_blocks / 3);
    for (int i = 0; i < buffers; i++)
        CHECK(live[i][COUNT - 1] == i && MPI_Free_mem(live[i]) == MPI_SUCCESS);
    free(live);
}

static void a_rank_may_have_no_descriptor_left(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    CHECK(world_rank != 1 || setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    for (int round = 0; round < 3; round++)
        check_sum(MPI_COMM_WORLD, round);
    use_a_copy(0);
    setrlimit(RLIMIT_NOFILE, &limit);
    every_collective_works();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(a_thousand_communicators_take_little_memory),
        SCENARIO(freed_communicators_leave_nothing),
        SCENARIO(a_slow_rank_gets_small_messages_in_order),
        SCENARIO(memory_that_is_allocated_in_every_step_is_reused),
        SCENARIO(waiting_a_second_takes_little_cpu_time),
        SCENARIO(a_child_that_exits_leaves_its_parent_alone),
        ON_REQUEST(a_hundred_thousand_communicators_leave_nothing),
        ON_REQUEST(every_collective_works),
        ON_REQUEST(service_returns_once_communicators_are_freed),
        ON_REQUEST(allocations_leave_room_in_shm),
        ON_REQUEST(shm_may_fill_up_after_the_start),
        ON_REQUEST(a_rank_may_have_no_descriptor_left),
    };
    if (getenv("NOT_DUMPABLE"))
        prctl(PR_SET_DUMPABLE, 0);
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
