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

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(threads_first_use_their_communicators_at_once),
        SCENARIO(threads_advance_each_others_requests),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_MULTIPLE);
}
