/* What corale costs apart from the collectives themselves. Rank 0 prints lines of `figure NAME VALUE`. */
#include "harness.h"
#include "usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* MPI_Wtime may start from another moment on each rank. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print(const char *name, double value)
{
    if (world_rank == 0)
        fprintf(stderr, "figure %s %f\n", name, value);
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static double time_a_copy(int calls)
{
    enum { ROUNDS = 1001 };
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm = MPI_COMM_NULL;
        double start = now();
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        for (int call = 0; call < calls; call++)
            check_sum(comm, call);
        MPI_Comm_free(&comm);
        times[round] = now() - start;
    }
    return 1e6 * median(times, ROUNDS);
}

static void short_lives(void)
{
    print("dup_1_allreduce_free_us", time_a_copy(1));
    print("dup_4_allreduces_free_us", time_a_copy(4));
    print("dup_16_allreduces_free_us", time_a_copy(16));
    print("dup_64_allreduces_free_us", time_a_copy(64));
}

/* Large calls make each communicator set up and ask for a ring. */
static void live_communicators(void)
{
    enum { LIVE = 1000 };
    static char data[MIB];
    MPI_Comm comms[LIVE];
    MPI_Allreduce(MPI_IN_PLACE, data, MIB, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    print("world_alone_MiB", (double)memory_in_use() / MIB);
    for (int i = 0; i < LIVE; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        for (int call = 0; call < 100; call++)
            check_sum(comms[i], call);
    }
    print("1000_after_small_calls_MiB", (double)memory_in_use() / MIB);
    for (int i = 0; i < LIVE; i++)
        MPI_Allreduce(MPI_IN_PLACE, data, MIB, MPI_BYTE, MPI_BOR, comms[i]);
    print("1000_after_large_calls_MiB", (double)memory_in_use() / MIB);
    for (int i = 0; i < LIVE; i++)
        MPI_Comm_free(&comms[i]);
}

static void late_rank(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double used = cpu_seconds();
    sleep_ms(world_rank == 1 ? 1000 : 0);
    double arrival = now();
    MPI_Allreduce(MPI_IN_PLACE, &arrival, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double delay = now() - arrival;
    print("late_second_cpu_ms", 1e3 * (cpu_seconds() - used));
    print("late_second_exit_delay_us", 1e6 * delay);
}

/* Rank 0 has been waiting in a barrier for a while when rank 1 starts to send to it. */
static void transfer_in_flight(void)
{
    enum { BYTES = 64 * MIB, ROUNDS = 5 };
    char *message = memset(allocate(BYTES, 1), 1, BYTES);
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (world_rank == 0)
            MPI_Irecv(message, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        sleep_ms(world_rank == 1 ? 30 : 0);
        double start = now();
        if (world_rank == 1)
            MPI_Ssend(message, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        times[round] = now() - start;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Bcast(times, ROUNDS, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    print("64_MiB_into_a_barrier_ms", 1e3 * median(times, ROUNDS));
    free(message);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(live_communicators), SCENARIO(short_lives),
                                                SCENARIO(late_rank), SCENARIO(transfer_in_flight)};
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
