/* What corale costs apart from the collectives themselves. */
#include "figures.h"
#include "harness.h"
#include "usage.h"

#include <stdlib.h>
#include <string.h>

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

struct pivot {
    double value;
    short owner;
};

static void keep_larger(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    if (((struct pivot *)from)->value > ((struct pivot *)into)->value)
        memcpy(into, from, sizeof(double) + sizeof(short));
}

/* On rank 0, an allreduce of a pivot, or else a bcast of a few columns. As in ScaLAPACK, each call has a new type. */
static double time_a_fresh_type(MPI_Comm comm, bool reduces)
{
    enum { ROUNDS = 2001, BATCH = 8 };
    static double times[ROUNDS];
    double matrix[64] = {0};
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(keep_larger, 1, &op);
    for (int call = 0; call < ROUNDS * BATCH; call++) {
        MPI_Datatype type = MPI_DATATYPE_NULL;
        struct pivot pivots[2] = {{call}};
        if (reduces)
            MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct pivot, owner)},
                                   (MPI_Datatype[]){MPI_DOUBLE, MPI_SHORT}, &type);
        else
            MPI_Type_vector(4, 3, 16, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        if (!reduces) /* or the root would wait for room */
            MPI_Barrier(comm);
        double start = now();
        if (reduces)
            MPI_Allreduce(pivots, pivots + 1, 1, type, op, comm);
        else
            MPI_Bcast(matrix, 1, type, 0, comm);
        times[call / BATCH] = (call % BATCH ? times[call / BATCH] : 0) + now() - start;
        MPI_Type_free(&type);
    }
    MPI_Op_free(&op);
    return 1e9 * median(times, ROUNDS) / BATCH;
}

static void fresh_types(void)
{
    print("fresh_vector_bcast_root_ns", time_a_fresh_type(MPI_COMM_WORLD, false));
    print("fresh_struct_allreduce_ns", time_a_fresh_type(MPI_COMM_WORLD, true));
    MPI_Comm alone = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank, 0, &alone);
    print("fresh_struct_allreduce_alone_ns", time_a_fresh_type(alone, true));
    MPI_Comm_free(&alone);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(live_communicators), SCENARIO(short_lives),
                                                SCENARIO(late_rank), SCENARIO(transfer_in_flight),
                                                SCENARIO(fresh_types)};
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
