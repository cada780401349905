/* Calls on which other engines have hung. Needs at least 3 ranks. */
#include "trial.h"

#include <sched.h>
#include <stdlib.h>

static void a_send_in_flight_advances_during_a_barrier(void)
{
    char *message = allocate(4, MIB);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        MPI_Irecv(message, 4 * MIB, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    if (world_rank == 1) {
        sleep_ms(20); /* rank 0 is asleep by then */
        message[4 * MIB - 1] = 7;
        MPI_Ssend(message, 4 * MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(world_rank > 1 || message[4 * MIB - 1] == 7);
    free(message);
}

/* The preload drives the host by probing for a message from itself, which a probe would find at once. */
static void an_unreceived_message_does_not_stall_the_host(void)
{
    enum { TAG = 32767 };
    int sent = 5;
    int received = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&sent, 1, MPI_INT, world_rank, TAG, MPI_COMM_WORLD, &request);
    a_send_in_flight_advances_during_a_barrier();
    MPI_Recv(&received, 1, MPI_INT, world_rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == sent);
}

static void an_iallreduce_advances_while_its_rank_receives(void)
{
    struct plan plan = {.collective = ALLREDUCE, .form = NONBLOCKING, .granule = 1, .granules = MIB};
    struct trial *trial = trial_start(&plan, MPI_COMM_WORLD);
    if (world_rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    trial_finish(trial);
    if (world_rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

/* The last rank starts only when all others have: none of them may wait for it, or post twice. */
static void start_ahead_of_the_last_rank(const struct plan *plan, int calls)
{
    int last = world_size - 1;
    struct trial *trials[calls];
    for (int rank = 0; world_rank == last && rank < last; rank++)
        MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < calls; i++) {
        struct plan next = *plan;
        next.seed += (uint64_t)i;
        trials[i] = trial_start(&next, MPI_COMM_WORLD);
    }
    if (world_rank != last)
        MPI_Send(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
    for (int i = 0; i < calls; i++)
        trial_finish(trials[i]);
}

static void small_requests_start_ahead_of_a_late_rank(void)
{
    enum { MORE_THAN_THE_SLOTS = 20 };
    MPI_Barrier(MPI_COMM_WORLD);
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (int variant = 0; variant < 8; variant++) {
            struct plan plan = {.collective = collective,
                                .form = NONBLOCKING,
                                .root = variant & 1 ? world_size - 1 : 0,
                                .in_place = variant & 2,
                                .op = OP_ORDERED,
                                .unit = UNIT_INT64,
                                .granule = 1,
                                .granules = 3};
            start_ahead_of_the_last_rank(&plan, variant & 4 ? MORE_THAN_THE_SLOTS : 1);
        }
}

static void add_outer_ints(void *left, void *right, int *count, MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    (void)type;
    for (int i = 0; i < 3 * *count; i++)
        ((int *)right)[i] += i % 3 == 1 ? 0 : ((int *)left)[i];
}

static void requests_outlive_their_type_op_and_communicator(void)
{
    enum { COMMS = 4, CALLS = 100 };
    MPI_Comm comms[COMMS];
    MPI_Request requests[COMMS * CALLS];
    int data[COMMS * CALLS][3];
    int order[COMMS * CALLS];
    int issued[COMMS] = {0};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_outer_ints, 1, &op);
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Barrier(comms[i]);
    }
    uint64_t random = (uint64_t)world_rank;
    shuffle(&random, order, COMMS * CALLS);
    for (int i = 0; i < COMMS * CALLS; i++) {
        int comm = order[i] % COMMS;
        int call = comm * CALLS + issued[comm]++;
        data[call][0] = call, data[call][1] = -1, data[call][2] = 1;
        MPI_Iallreduce(MPI_IN_PLACE, data[call], 1, type, op, comms[comm], &requests[call]);
    }
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    for (int i = 0; i < COMMS * CALLS; i++) {
        int call = 0;
        MPI_Waitany(COMMS * CALLS, requests, &call, MPI_STATUS_IGNORE);
        CHECK(data[call][0] == call * world_size && data[call][1] == -1 && data[call][2] == world_size);
    }
}

static void persistent_requests_start_in_any_order(void)
{
    enum { REQUESTS = 12 };
    MPI_Request requests[REQUESTS];
    MPI_Status statuses[REQUESTS];
    MPI_Datatype type = MPI_INT;
    int data[REQUESTS];
    int order[REQUESTS];
    int one = 1;
    for (int i = 0; i < REQUESTS; i++) {
        struct arguments call = {ALLREDUCE, {MPI_IN_PLACE}, {&data[i], &type, &one}, MPI_SUM, 0, MPI_COMM_WORLD};
        issue(&call, PERSISTENT, &requests[i]);
    }
    uint64_t random = (uint64_t)world_rank;
    for (int round = 0; round < 20; round++) {
        shuffle(&random, order, REQUESTS);
        for (int i = 0; i < REQUESTS; i++) {
            data[order[i]] = order[i] + round;
            MPI_Start(&requests[order[i]]);
        }
        for (int done = 0; !done;)
            MPI_Testall(REQUESTS, requests, &done, statuses);
        for (int i = 0; i < REQUESTS; i++)
            CHECK(data[i] == (i + round) * world_size);
    }
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
}

/* MPI forbids it, but mpi4py and Open MPI's Java binding do so, and the host has read them by then. */
static void the_arrays_of_a_request_may_go_at_once(void)
{
    int *counts = allocate((size_t)world_size, sizeof *counts);
    int *places = allocate((size_t)world_size, sizeof *places);
    int *in = allocate((size_t)world_size, sizeof *in);
    int *out = allocate((size_t)world_size, sizeof *out);
    for (int kind = 0; kind < 5; kind++) {
        MPI_Request request = MPI_REQUEST_NULL;
        for (int rank = 0; rank < world_size; rank++) {
            counts[rank] = 1;
            places[rank] = rank;
            in[rank] = world_rank + 1;
            out[rank] = kind == 4 ? in[rank] : 0;
        }
        sleep_ms(world_rank == 1 ? 10 : 0);
        if (kind == 0)
            MPI_Iallgatherv(in, 1, MPI_INT, out, counts, places, MPI_INT, MPI_COMM_WORLD, &request);
        else if (kind == 1)
            MPI_Igatherv(in, 1, MPI_INT, out, counts, places, MPI_INT, 0, MPI_COMM_WORLD, &request);
        else if (kind == 2)
            MPI_Ireduce_scatter(in, out, counts, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
        else
            MPI_Ialltoallv(kind == 4 ? MPI_IN_PLACE : in, counts, places, MPI_INT, out, counts, places, MPI_INT,
                           MPI_COMM_WORLD, &request);
        for (int rank = 0; rank < world_size; rank++)
            counts[rank] = places[rank] = 0;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int rank = 0; kind != 2 && rank < world_size; rank++)
            CHECK(out[rank] == (kind == 1 && world_rank > 0 ? 0 : rank + 1));
        CHECK(kind != 2 || out[0] == world_size);
    }
    free(counts);
    free(places);
    free(in);
    free(out);
}

/* Open MPI's idup makes its own iallreduces of one int, at other places among these on each rank. */
static void idup_runs_among_calls_that_look_like_its_own(void)
{
    enum { CALLS = 8 };
    uint64_t random = (uint64_t)world_rank;
    for (int round = 0; round < 20; round++) {
        MPI_Comm copy = MPI_COMM_NULL;
        MPI_Request requests[CALLS + 1];
        MPI_Status statuses[CALLS + 1];
        int data[CALLS];
        int done = 0;
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &requests[CALLS]);
        for (int i = 0; i < CALLS; i++) {
            data[i] = 1000 * i + world_rank;
            MPI_Iallreduce(MPI_IN_PLACE, &data[i], 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &requests[i]);
            for (int polls = draw(&random, 50); polls > 0; polls--)
                MPI_Test(&requests[CALLS], &done, MPI_STATUS_IGNORE);
        }
        MPI_Waitall(CALLS + 1, requests, statuses);
        for (int i = 0; i < CALLS; i++)
            CHECK(data[i] == 1000 * i + world_size - 1);
        check_sum(copy, round);
        MPI_Comm_free(&copy);
    }
}

static void ranks_with_unlike_bindings_agree(void)
{
    cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
    CHECK(world_rank != 1 || sched_setaffinity(0, sizeof one, &one) == 0);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    trials_run_each(comm);
    MPI_Comm_free(&comm);
    CHECK(sched_setaffinity(0, sizeof all, &all) == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(a_send_in_flight_advances_during_a_barrier),
        SCENARIO(an_unreceived_message_does_not_stall_the_host),
        SCENARIO(an_iallreduce_advances_while_its_rank_receives),
        SCENARIO(small_requests_start_ahead_of_a_late_rank),
        SCENARIO(ranks_with_unlike_bindings_agree),
        SCENARIO(requests_outlive_their_type_op_and_communicator),
        SCENARIO(persistent_requests_start_in_any_order),
        SCENARIO(the_arrays_of_a_request_may_go_at_once),
        SCENARIO(idup_runs_among_calls_that_look_like_its_own),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
