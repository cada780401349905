/* MPI collectives on several hosts, against plain arithmetic. The arguments name the scenarios to run.
 * The sizes assume CORALE_LEADER_SEGMENT=4K, except in the scenarios that say "large". */
#include "trial.h"
#include "usage.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEGMENT = 4 * KIB, SEGMENT_INTS = SEGMENT / sizeof(int32_t) };

static const enum collective offered[] = {BARRIER, BCAST, REDUCE, ALLREDUCE, GATHER, SCATTER, ALLGATHER};

/* The hosts fail on some of the derived types, so a call that may go to them has none. */
static struct plan draw_offered(uint64_t *random, MPI_Comm comm, enum form form, int largest)
{
    enum collective wanted = offered[draw(random, COUNT_OF(offered))];
    struct plan plan;
    do
        plan = plan_draw(*random = mix(*random, 1), size_of(comm), form, largest);
    while (plan.collective != wanted);
    bool ordered = (wanted == REDUCE || wanted == ALLREDUCE) && plan.op == OP_ORDERED;
    plan.derived &= !ordered && size_of(comm) == world_size;
    return plan;
}

/* The barrier lets corale set up, which a non-blocking call cannot. */
static MPI_Comm shuffled(uint64_t seed, int groups)
{
    MPI_Comm comm = MPI_COMM_NULL;
    uint64_t own = mix(seed, (uint64_t)world_rank);
    int colour = draw(&own, groups);
    MPI_Comm_split(MPI_COMM_WORLD, colour, draw(&own, 1000), &comm);
    MPI_Barrier(comm);
    return comm;
}

static MPI_Comm duplicate(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(comm);
    return comm;
}

/* With `requests`, three calls of any form are under way at a time. */
static void run_random(MPI_Comm comm, uint64_t random, int calls, int largest, bool requests)
{
    enum { AT_ONCE = 3 };
    for (; calls > 0; calls -= AT_ONCE) {
        struct trial *trials[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++) {
            enum form form = requests ? (enum form)draw(&random, PERSISTENT + 1) : BLOCKING;
            struct plan plan = draw_offered(&random, comm, form, largest);
            trials[i] = trial_start(&plan, comm);
        }
        for (int i = AT_ONCE; i-- > 0;)
            trial_finish(trials[i]);
    }
}

static void run_random_everywhere(int calls, int largest, bool requests)
{
    run_random(MPI_COMM_WORLD, 1, calls / 2, largest, requests);
    for (int groups = 1; groups <= 2; groups++) {
        MPI_Comm comm = shuffled((uint64_t)groups, groups);
        run_random(comm, (uint64_t)groups + 1, calls / 4, largest, requests);
        MPI_Comm_free(&comm);
    }
}

/* Fewer on many ranks, which share few cores. */
static int random_calls(void)
{
    return 1600 / world_size;
}

static void random_blocking_calls_are_exact(void)
{
    run_random_everywhere(random_calls(), 64 * KIB, false);
}

static void random_requests_are_exact(void)
{
    run_random_everywhere(random_calls(), 64 * KIB, true);
}

static void large_calls_are_exact(void)
{
    for (size_t i = 0; i < COUNT_OF(offered); i++) {
        int ints = offered[i] < GATHER ? 1234567 : 54321;
        trial_run(&(struct plan){i, offered[i], BLOCKING, world_size - 1, .granule = 1, .granules = ints},
                  MPI_COMM_WORLD);
        trial_run(&(struct plan){i, offered[i], BLOCKING, 0, .derived = true, .granule = 12, .granules = ints / 48},
                  MPI_COMM_WORLD);
    }
}

static void reductions_in_place_are_exact_over_1_to_5_segments(void)
{
    for (int root = 0; root < world_size; root++)
        for (int ints = SEGMENT_INTS - 1; ints <= 5 * SEGMENT_INTS; ints += SEGMENT_INTS / 2 + 1)
            for (enum collective collective = REDUCE; collective <= ALLREDUCE; collective++)
                trial_run(&(struct plan){(uint64_t)ints, collective, BLOCKING, root, true, OP_SUM, .granule = 1,
                                         .granules = ints},
                          MPI_COMM_WORLD);
}

static void elements_may_be_larger_than_a_segment(void)
{
    for (uint64_t seed = 0; seed < 8; seed++)
        trial_run(&(struct plan){seed, seed % 2 ? REDUCE : ALLREDUCE, BLOCKING, (int)seed % world_size, seed % 3 == 0,
                                 OP_COMMUTATIVE, UNIT_INT32, true, 3 * SEGMENT_INTS + 1, 3},
                  MPI_COMM_WORLD);
}

static void run_from_every_root(MPI_Comm comm, enum op op)
{
    for (int root = 0; root < size_of(comm); root++)
        for (size_t i = 0; i < COUNT_OF(offered); i++)
            trial_run(&(struct plan){i, offered[i], BLOCKING, root, .op = op, .granule = 1, .granules = 1500}, comm);
}

static void operands_stay_in_rank_order(void)
{
    MPI_Comm comm = shuffled(7, 1);
    run_from_every_root(MPI_COMM_WORLD, OP_ORDERED);
    run_from_every_root(comm, OP_ORDERED);
    MPI_Comm_free(&comm);
}

static void merged_intercommunicators_work_from_every_root(void)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank % 2, 0, &inter);
    MPI_Intercomm_merge(inter, world_rank % 2 == 0, &merged);
    run_from_every_root(merged, OP_SUM);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static char *program;

/* The two children run this scenario too. */
static void spawned_ranks_work_from_every_root(void)
{
    char *arguments[] = {(char *)__func__, NULL};
    MPI_Info place = MPI_INFO_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Comm_get_parent(&inter);
    MPI_Info_create(&place);
    MPI_Info_set(place, "host", "node1,node2");
    if (inter == MPI_COMM_NULL)
        MPI_Comm_spawn(program, arguments, 2, place, 0, MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(inter, 0, &merged);
    run_from_every_root(merged, OP_SUM);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
    MPI_Info_free(&place);
}

static void sums_have_the_same_bits_whoever_is_late(void)
{
    enum { COUNT = 3000 };
    static const double terms[] = {1e16, 1, -1e16};
    static double first[COUNT];
    static double sum[COUNT];
    for (int late = 0; late <= world_size; late++) {
        for (int i = 0; i < COUNT; i++)
            sum[i] = terms[mix((uint64_t)i, (uint64_t)world_rank) % COUNT_OF(terms)];
        sleep_ms(late == world_rank ? 2 : 0);
        MPI_Allreduce(MPI_IN_PLACE, sum, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (late == 0) {
            memcpy(first, sum, sizeof sum);
            MPI_Bcast(first, COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        }
        for (int i = 0; i < COUNT; i++)
            CHECK(sum[i] == first[i]);
    }
}

/* Some ranks then wait in one call while others wait in the next, for long enough to compare their calls. */
static void a_long_wait_is_no_mismatch(void)
{
    static const enum collective firsts[] = {REDUCE, GATHER, SCATTER};
    for (size_t i = 0; i < COUNT_OF(firsts); i++)
        for (enum collective second = BARRIER; second <= BCAST; second++) {
            MPI_Barrier(MPI_COMM_WORLD);
            sleep_ms(world_rank >= 2 ? 100 : 0);
            trial_run(&(struct plan){1, firsts[i], BLOCKING, 1, .granule = 1, .granules = 1}, MPI_COMM_WORLD);
            trial_run(&(struct plan){2, second, BLOCKING, world_size - 1, .granule = 1, .granules = 1}, MPI_COMM_WORLD);
        }
}

/* The hosts share /run. */
static void meet_without_mpi(int meeting)
{
    char path[64];
    snprintf(path, sizeof path, "/run/meeting-%d-%d", meeting, world_rank);
    FILE *file = fopen(path, "w");
    CHECK(file && fclose(file) == 0);
    for (int rank = 0; rank < world_size; rank++) {
        snprintf(path, sizeof path, "/run/meeting-%d-%d", meeting, rank);
        while (access(path, F_OK) != 0)
            sleep_ms(1);
    }
}

static void nobody_waits_for_a_rank_that_has_left(void)
{
    for (int i = 0; i < 2 * (int)COUNT_OF(offered); i++) {
        sleep_ms(world_rank == (i % 2 ? 0 : world_size - 1) ? 10 : 0);
        trial_run(&(struct plan){1, offered[i / 2], BLOCKING, 1, .granule = 1, .granules = 100000}, MPI_COMM_WORLD);
        meet_without_mpi(i);
    }
}

static void a_wildcard_receive_gets_only_the_users_message(void)
{
    int received = -1;
    int arrived = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    run_from_every_root(MPI_COMM_WORLD, OP_SUM);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&world_rank, 1, MPI_INT, (world_rank + 1) % world_size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == (world_rank + world_size - 1) % world_size);
    MPI_Barrier(MPI_COMM_WORLD); /* a later message could still match the wildcard */
}

/* The last rank leads no node in these layouts, so it waits in shared memory. */
static void a_barrier_lets_the_users_transfer_through(void)
{
    enum { BYTES = 4 * MIB };
    char *data = allocate(BYTES, 1);
    MPI_Request request = MPI_REQUEST_NULL;
    if (world_rank == world_size - 1)
        MPI_Irecv(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    if (world_rank == 0)
        MPI_Ssend(memset(data, 7, BYTES), BYTES, MPI_BYTE, world_size - 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(world_rank < world_size - 1 || data[BYTES - 1] == 7);
    free(data);
}

static void a_leader_in_a_receive_advances_its_request(void)
{
    int token = 0;
    struct trial *trial =
        trial_start(&(struct plan){1, ALLREDUCE, NONBLOCKING, .granule = 1, .granules = 50000}, MPI_COMM_WORLD);
    if (world_rank == 0)
        MPI_Recv(&token, 1, MPI_INT, world_size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    trial_finish(trial);
    if (world_rank == world_size - 1)
        MPI_Send(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void communicators_take_requests_in_any_order_and_may_be_freed(void)
{
    enum { COMMS = 4, EACH = 50 };
    MPI_Comm comms[COMMS];
    int order[COMMS];
    static struct trial *trials[COMMS][EACH];
    uint64_t own = (uint64_t)world_rank;
    for (int i = 0; i < COMMS; i++)
        comms[i] = duplicate();
    shuffle(&own, order, COMMS);
    for (int turn = 0; turn < COMMS; turn++) {
        uint64_t random = (uint64_t)order[turn];
        for (int i = 0; i < EACH; i++) {
            struct plan plan = draw_offered(&random, comms[order[turn]], NONBLOCKING, 16 * KIB);
            plan.op = plan.op == OP_ORDERED ? OP_COMMUTATIVE : plan.op;
            trials[turn][i] = trial_start(&plan, comms[order[turn]]);
        }
        MPI_Comm_free(&comms[order[turn]]);
    }
    for (int i = 0; i < COMMS * EACH; i++)
        trial_finish(trials[i % COMMS][i / COMMS]);
}

static void *use_communicator(void *comm)
{
    for (int salt = 0; salt < 30; salt++)
        check_sum(*(MPI_Comm *)comm, salt);
    return NULL;
}

static void threads_set_up_their_communicators_at_once(void)
{
    enum { THREADS = 4 };
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, use_communicator, &comms[i]) == 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

/* The host destroys it once the send is over, which may be while corale polls the network for the other request. */
static void with_threads_a_send_may_outlive_its_communicator(void)
{
    char *data = allocate(MIB, 1);
    int last = world_size - 1;
    for (int round = 0; round < 12; round++) {
        MPI_Comm comm = duplicate();
        MPI_Request request = MPI_REQUEST_NULL;
        if (world_rank == 0) {
            MPI_Isend(data, MIB, MPI_BYTE, last, 0, comm, &request);
            MPI_Request_free(&request);
        } else if (world_rank == last) {
            sleep_ms(5);
            MPI_Recv(data, MIB, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        }
        MPI_Comm_free(&comm);
        trial_run(&(struct plan){1, ALLREDUCE, NONBLOCKING, .granule = 1, .granules = 1}, MPI_COMM_WORLD);
    }
    free(data);
}

/* The last rank's leader drives the host while it waits, and so takes in whatever the root has sent. */
static void a_slow_rank_holds_the_root_back(void)
{
    enum { CALLS = 10000 };
    static int data[KIB];
    long before = memory_in_use();
    for (int call = 0; call < CALLS; call++) {
        data[KIB - 1] = world_rank == 0 ? call : -1;
        sleep_ms(world_rank == world_size - 1 && call == 100 ? 1000 : 0);
        MPI_Bcast(data, KIB, MPI_INT, 0, MPI_COMM_WORLD);
        CHECK(data[KIB - 1] == call);
    }
    CHECK(memory_in_use() - before < 8L * MIB || getenv("SANITIZED"));
}

/* Open MPI makes one communicator at a time, and rank 0's copy of the world comes first. */
static void set_up_does_not_wait_for_an_idup(void)
{
    MPI_Comm fresh = MPI_COMM_NULL;
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    for (int turn = 0; turn < 2; turn++)
        if (turn == (world_rank > 0))
            MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
        else
            MPI_Barrier(fresh);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_sum(copy, 0);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&fresh);
}

/* More than the preloads make private communicators for. */
static void many_communicators_can_live(void)
{
    enum { LIVE = 140 };
    MPI_Comm comms[LIVE];
    for (int i = 0; i < LIVE; i++)
        comms[i] = duplicate();
    for (int i = 0; i < LIVE; i++) {
        check_sum(comms[i], i);
        MPI_Comm_free(&comms[i]);
    }
}

static int handled;
static char handled_text[MPI_MAX_ERROR_STRING];

static void note_error(MPI_Comm *comm, int *code, ...)
{
    int length = 0;
    (void)comm;
    MPI_Error_string(*code, handled_text, &length);
    handled++;
}

/* For two hosts, with rank 0 alone on the first. The other's ranks expect `expected` ints instead of 2. */
static void check_failing_bcast(int expected, const char *message)
{
    int data[3] = {0};
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm comm = duplicate();
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    handled = 0;
    int code = MPI_Bcast(data, world_rank == 0 ? 2 : expected, MPI_INT, 0, comm);
    doing("getting '%s'", handled_text);
    CHECK(world_rank == 0 ? code == MPI_SUCCESS && !handled : code != MPI_SUCCESS && handled == 1);
    CHECK(world_rank == 0 || strstr(handled_text, message));
    MPI_Errhandler_free(&handler);
    check_sum(MPI_COMM_WORLD, 1);
    MPI_Comm_free(&comm);
}

static void errors_between_leaders_reach_the_handler(void)
{
#ifdef MPICH /* it first raises the error of any request on the world */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
#endif
    check_failing_bcast(1, "rank 1 could not receive from rank 0");
    check_failing_bcast(3, "rank 1 expected 12 bytes from rank 0, but got 8");
}

static void an_op_that_does_not_commute_gets_whole_records(void)
{
    check_whole_records(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(an_op_that_does_not_commute_gets_whole_records),
        SCENARIO(random_blocking_calls_are_exact),
        SCENARIO(random_requests_are_exact),
        SCENARIO(large_calls_are_exact),
        SCENARIO(reductions_in_place_are_exact_over_1_to_5_segments),
        SCENARIO(elements_may_be_larger_than_a_segment),
        SCENARIO(operands_stay_in_rank_order),
        SCENARIO(merged_intercommunicators_work_from_every_root),
        SCENARIO(spawned_ranks_work_from_every_root),
        SCENARIO(sums_have_the_same_bits_whoever_is_late),
        SCENARIO(a_long_wait_is_no_mismatch),
        SCENARIO(nobody_waits_for_a_rank_that_has_left),
        SCENARIO(a_wildcard_receive_gets_only_the_users_message),
        SCENARIO(a_barrier_lets_the_users_transfer_through),
        SCENARIO(a_leader_in_a_receive_advances_its_request),
        SCENARIO(communicators_take_requests_in_any_order_and_may_be_freed),
        SCENARIO(threads_set_up_their_communicators_at_once),
        SCENARIO(with_threads_a_send_may_outlive_its_communicator),
        SCENARIO(a_slow_rank_holds_the_root_back),
        SCENARIO(set_up_does_not_wait_for_an_idup),
        SCENARIO(many_communicators_can_live),
        SCENARIO(errors_between_leaders_reach_the_handler),
    };
    bool threads = false;
    program = argv[0];
    for (int i = 1; i < argc; i++)
        threads |= strstr(argv[i], "threads") != NULL;
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
