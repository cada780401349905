/* MPI_THREAD_MULTIPLE. */
#include "trial.h"

#include <pthread.h>

enum { THREADS = 4, CALLS = 100 };

struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    MPI_Comm comm;
    uint64_t seed;
    int forms;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    pthread_barrier_wait(worker->start);
    MPI_Barrier(worker->comm);
    for (int call = 0; call < CALLS; call++) {
        enum form form = (enum form)draw(&worker->seed, worker->forms);
        struct plan plan = plan_draw(worker->seed, world_size, form, 300 * KIB);
        trial_run(&plan, worker->comm);
    }
    MPI_Comm_free(&worker->comm);
    return NULL;
}

static void run_workers(int forms)
{
    struct worker workers[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.start = &start, .seed = mix((uint64_t)i, (uint64_t)forms), .forms = forms};
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
}

static void threads_first_use_their_communicators_at_once(void)
{
    run_workers(BLOCKING + 1);
}

static void threads_advance_each_others_requests(void)
{
    run_workers(PERSISTENT + 1);
}

static int start_barrier(MPI_Datatype type, int key, void *request, void *comm)
{
    (void)type, (void)key;
    return MPI_Ibarrier(*(MPI_Comm *)comm, request);
}

/* The bcast holds the last reference to the type, so its completion runs the callback. */
static void a_callback_may_start_a_request(void)
{
    int data[2] = {world_rank, world_rank};
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Datatype pair = MPI_DATATYPE_NULL;
    MPI_Request bcast = MPI_REQUEST_NULL;
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Barrier(other);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, start_barrier, &key, &other);
    MPI_Type_set_attr(pair, key, &barrier);
    sleep_ms(world_rank == 1 ? 20 : 0);
    MPI_Ibcast(data, 1, pair, 1, MPI_COMM_WORLD, &bcast);
    MPI_Type_free(&pair);
    MPI_Wait(&bcast, MPI_STATUS_IGNORE);
    CHECK(data[1] == 1 && barrier != MPI_REQUEST_NULL);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    MPI_Type_free_keyval(&key);
    MPI_Comm_free(&other);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(threads_first_use_their_communicators_at_once),
        SCENARIO(threads_advance_each_others_requests),
        ON_REQUEST(a_callback_may_start_a_request),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_MULTIPLE);
}
