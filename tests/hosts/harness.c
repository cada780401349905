#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int world_rank;
int world_size;

static const char *running = "";

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: rank %d: %s: %s: failed: %s\n", file, line, world_rank, running, activity(), condition);
    _exit(1);
}

void start_mpi(int thread_level)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    world_rank = rank_in(MPI_COMM_WORLD);
    world_size = size_of(MPI_COMM_WORLD);
}

int rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    return size;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    CHECK(memory);
    return memory;
}

void sleep_ms(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

void check_sum(MPI_Comm comm, int salt)
{
    long size = size_of(comm);
    long mine = rank_in(comm) + (long)salt;
    long sum = 0;
    CHECK(MPI_Allreduce(&mine, &sum, 1, MPI_LONG, MPI_SUM, comm) == MPI_SUCCESS);
    CHECK(sum == size * (size - 1) / 2 + size * salt);
}

uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t x = (a + 1) * UINT64_C(0x9e3779b97f4a7c15) + b;
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

int draw(uint64_t *state, int bound)
{
    *state = mix(*state, 0);
    return (int)(*state % (uint64_t)bound);
}

void shuffle(uint64_t *state, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        int other = draw(state, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

static void run_scenario(const struct scenario *scenario)
{
    running = scenario->name;
    doing("%s", "");
    double start = MPI_Wtime();
    scenario->run();
    if (world_rank == 0)
        fprintf(stderr, "ok %s (%.2f s)\n", scenario->name, MPI_Wtime() - start);
}

int run_scenarios(int argc, char **argv, const struct scenario *scenarios, size_t count, int thread_level)
{
    start_mpi(thread_level);
    for (size_t i = 0; argc == 1 && i < count; i++)
        if (!scenarios[i].on_request)
            run_scenario(&scenarios[i]);
    for (int argument = 1; argument < argc; argument++) {
        size_t i = 0;
        while (i < count && strcmp(scenarios[i].name, argv[argument]) != 0)
            i++;
        doing("looking for the scenario %s", argv[argument]);
        CHECK(i < count);
        run_scenario(&scenarios[i]);
    }
    return MPI_Finalize();
}

/* A record is its length, and a sum in the last place. */
static void add_records(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    CHECK(*(int *)from == *count && *(int *)into == *count);
    ((int *)into)[*count - 1] += ((int *)from)[*count - 1];
}

void check_whole_records(MPI_Comm comm)
{
    static int record[16 * KIB];
    static int result[16 * KIB];
    int rank = rank_in(comm);
    MPI_Op op = MPI_OP_NULL;
    MPI_Datatype type = MPI_INT;
    MPI_Op_create(add_records, 0, &op);
    if (rank == 0) /* which must make no difference */
        MPI_Type_dup(MPI_INT, &type);
    for (int count = 4; count <= 16 * KIB; count *= 4) {
        record[0] = count;
        record[count - 1] = 1;
        MPI_Allreduce(record, result, count, type, op, comm);
        CHECK(result[count - 1] == size_of(comm));
        result[count - 1] = 0;
        MPI_Reduce(record, result, count, type, op, 1, comm);
        CHECK(rank != 1 || result[count - 1] == size_of(comm));
    }
    if (rank == 0)
        MPI_Type_free(&type);
    MPI_Op_free(&op);
}
