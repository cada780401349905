/* Sequences of calls that no sweep of single calls shows. A figure is the median time of a sequence on the slowest
 * rank, divided by its calls. */
#include "figures.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 64, ROUNDS = 201, LONGEST = 128 * KIB };

enum kind { BCAST, REDUCE, ALLREDUCE, SCAN, GATHER, SCATTER, GATHERV, SCATTERV, ALLTOALLV, KINDS };
static const char *const names[KINDS] = {"bcast",   "reduce",  "allreduce", "scan",     "gather",
                                         "scatter", "gatherv", "scatterv",  "alltoallv"};

/* Of the current pattern. */
static enum kind kind;
static int count;
static int *counts, *places;
static double *inputs, *outputs;
static MPI_Comm comms[CALLS];

/* Non-blocking if there is a request. Each of the CALLS has its own buffers. */
static void call(int number, int root, MPI_Comm comm, MPI_Request *request)
{
    size_t offset = (size_t)number * (size_t)count * (size_t)(kind < GATHER ? 1 : world_size);
    double *in = inputs + offset;
    double *out = outputs + offset;
    MPI_Datatype type = MPI_DOUBLE;
#define FORM(name, nonblocking, ...)                                                                                   \
    request ? MPI_##nonblocking(__VA_ARGS__, comm, request) : MPI_##name(__VA_ARGS__, comm);                           \
    break
    switch (kind) {
    case BCAST:
        FORM(Bcast, Ibcast, out, count, type, root);
    case REDUCE:
        FORM(Reduce, Ireduce, in, out, count, type, MPI_SUM, root);
    case ALLREDUCE:
        FORM(Allreduce, Iallreduce, in, out, count, type, MPI_SUM);
    case SCAN:
        FORM(Scan, Iscan, in, out, count, type, MPI_SUM);
    case GATHER:
        FORM(Gather, Igather, in, count, type, out, count, type, root);
    case SCATTER:
        FORM(Scatter, Iscatter, in, count, type, out, count, type, root);
    case GATHERV:
        FORM(Gatherv, Igatherv, in, count, type, out, counts, places, type, root);
    case SCATTERV:
        FORM(Scatterv, Iscatterv, in, counts, places, type, out, count, type, root);
    default:
        FORM(Alltoallv, Ialltoallv, in, counts, places, type, out, counts, places, type);
    }
}

static void time_pattern(const char *title, void (*pattern)(void), enum kind of, int bytes)
{
    double times[ROUNDS];
    kind = of;
    count = bytes / (int)sizeof(double);
    counts = allocate((size_t)world_size, sizeof *counts);
    places = allocate((size_t)world_size, sizeof *places);
    inputs = allocate((size_t)CALLS * (size_t)world_size, (size_t)bytes);
    outputs = allocate((size_t)CALLS * (size_t)world_size, (size_t)bytes);
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = count;
        places[rank] = rank * count;
    }
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = now();
        pattern();
        times[round] = now() - start;
    }
    MPI_Allreduce(MPI_IN_PLACE, times, ROUNDS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    char name[64];
    snprintf(name, sizeof name, "%s_%s_%d_B_ns", title, names[kind], bytes);
    print(name, 1e9 * median(times, ROUNDS) / CALLS);
    free(counts);
    free(places);
    free(inputs);
    free(outputs);
}

static void in_a_row(void)
{
    for (int i = 0; i < CALLS; i++)
        call(i, 0, MPI_COMM_WORLD, NULL);
}

static void streams(void)
{
    for (enum kind each = 0; each < KINDS; each++)
        time_pattern("stream", in_a_row, each, 8);
}

static void all_at_once(void)
{
    MPI_Request requests[CALLS];
    for (int i = 0; i < CALLS; i++)
        call(i, i % world_size, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
}

static void bursts(void)
{
    for (enum kind each = 0; each < KINDS; each++)
        time_pattern("burst", all_at_once, each, 8);
}

static void one_on_each(void)
{
    MPI_Request requests[CALLS];
    for (int i = 0; i < CALLS; i++)
        call(i, i % world_size, comms[i], &requests[i]);
    MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
}

static void many_communicators(void)
{
    for (int i = 0; i < CALLS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        for (int salt = 0; salt < 100; salt++) /* past its set-up */
            check_sum(comms[i], salt);
    }
    for (int bytes = 32; bytes <= LONGEST; bytes *= 64)
        time_pattern("spread", one_on_each, BCAST, bytes);
    for (int i = 0; i < CALLS; i++)
        MPI_Comm_free(&comms[i]);
}

static void during_a_halo_exchange(void)
{
    static double sent[512];
    static double received[512];
    for (int i = 0; i < CALLS; i++) {
        MPI_Request requests[2];
        MPI_Irecv(received, COUNT_OF(received), MPI_DOUBLE, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD, requests);
        MPI_Isend(sent, COUNT_OF(sent), MPI_DOUBLE, (world_rank + world_size - 1) % world_size, 0, MPI_COMM_WORLD,
                  requests + 1);
        call(i, 0, MPI_COMM_WORLD, NULL);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

/* Rank 1 joins each call only once rank 0, which is in it, has matched a message. */
static void behind_a_send(void)
{
    for (int i = 0; i < CALLS; i++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (world_rank == 0)
            MPI_Irecv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        if (world_rank == 1)
            MPI_Ssend(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        call(i, 0, MPI_COMM_WORLD, NULL);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void among_messages(void)
{
    time_pattern("halo", during_a_halo_exchange, ALLREDUCE, 8);
    time_pattern("ssend", behind_a_send, ALLREDUCE, 8);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(streams), SCENARIO(bursts), SCENARIO(many_communicators),
                                                SCENARIO(among_messages)};
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
