#include "support/job.h"

#include "core/card.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In memory that the ranks share. */
struct job {
    int size;
    rank_function *body;
    pthread_barrier_t barrier;
    _Atomic uint64_t notes[NOTES];
    pid_t pids[MAX_RANKS];
    struct member members[MAX_RANKS];
    char board[MAX_RANKS * sizeof(struct card)];
};

static struct job *job_create(int size, rank_function *body, const void *argument)
{
    struct job *job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(job != MAP_FAILED && size <= MAX_RANKS);
    job->size = size;
    job->body = body;
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&job->barrier, &shared, (unsigned)size);
    for (int rank = 0; rank < size; rank++)
        job->members[rank] = (struct member){rank, size, argument, job, job->notes};
    return job;
}

static void *run_member(void *member)
{
    struct member *self = member;
    doing("rank %d of %d", self->rank, self->size);
    self->job->body(self);
    return NULL;
}

static _Noreturn void become_rank(struct member *self)
{
    /* cmocka's handlers would go on with the next test in this process. */
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    run_member(self);
    fflush(NULL);
    /* LeakSanitizer's check at exit is slow, so one rank stands for all. */
    if (self->rank == self->size - 1)
        exit(EXIT_SUCCESS);
    _exit(EXIT_SUCCESS);
}

struct job *job_start(int size, rank_function *body, const void *argument)
{
    struct job *job = job_create(size, body, argument);
    fflush(NULL);
    for (int rank = 0; rank < size; rank++) {
        pid_t pid = fork();
        REQUIRE(pid >= 0);
        if (pid == 0)
            become_rank(&job->members[rank]);
        job->pids[rank] = pid;
    }
    return job;
}

pid_t job_pid(const struct job *job, int rank)
{
    return job->pids[rank];
}

_Atomic uint64_t *job_notes(struct job *job)
{
    return job->notes;
}

static int reap(struct job *job, int *status)
{
    pid_t pid = wait(status);
    int rank = 0;
    while (rank < job->size && job->pids[rank] != pid)
        rank++;
    REQUIRE(rank < job->size);
    job->pids[rank] = 0;
    return rank;
}

bool job_wait(struct job *job, int victim)
{
    bool passed = true;
    for (int left = job->size; left > 0; left--) {
        int status = 0;
        int rank = reap(job, &status);
        if (!passed || (rank == victim ? WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL : status == 0))
            continue;
        passed = false;
        fprintf(stderr, "rank %d of %d ended with %s\n", rank, job->size,
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the wrong exit status");
        for (int other = 0; other < job->size; other++)
            if (job->pids[other])
                kill(job->pids[other], SIGKILL);
    }
    return passed;
}

void job_free(struct job *job)
{
    munmap(job, sizeof *job);
}

bool job_finish(struct job *job, int victim)
{
    bool passed = job_wait(job, victim);
    job_free(job);
    return passed;
}

bool job_run(int size, rank_function *body, const void *argument)
{
    return job_finish(job_start(size, body, argument), -1);
}

bool job_fails_saying(rank_function *body, const char *pattern)
{
    char said[4096] = "";
    int saved = dup(STDERR_FILENO);
    int capture = memfd_create("stderr", MFD_CLOEXEC);
    dup2(capture, STDERR_FILENO);
    bool failed = !job_run(1, body, NULL);
    dup2(saved, STDERR_FILENO);
    bool matches = pread(capture, said, sizeof said - 1, 0) > 0 && contains(said, pattern);
    if (!matches)
        fputs(said, stderr);
    close(capture);
    close(saved);
    return failed && matches;
}

void job_run_threads(int size, rank_function *body, const void *argument)
{
    struct job *job = job_create(size, body, argument);
    pthread_t threads[MAX_RANKS];
    for (int rank = 0; rank < size; rank++)
        REQUIRE(pthread_create(&threads[rank], NULL, run_member, &job->members[rank]) == 0);
    for (int rank = 0; rank < size; rank++)
        pthread_join(threads[rank], NULL);
    job_free(job);
}

void member_meet(struct member *self)
{
    pthread_barrier_wait(&self->job->barrier);
}

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    struct member *self = context;
    REQUIRE(bytes <= sizeof(struct card));
    char *own = memcpy(self->job->board + (size_t)self->rank * bytes, mine, bytes);
    if (bytes == sizeof(struct card) && self->claimed_seat)
        memcpy(own + offsetof(struct card, seat), self->claimed_seat, sizeof(struct seat));
    if (bytes == sizeof(struct card) && self->claimed_version)
        memcpy(own + offsetof(struct card, version), self->claimed_version, strlen(self->claimed_version) + 1);
    member_meet(self);
    memcpy(all, self->job->board, (size_t)self->size * bytes);
    member_meet(self);
    return 0;
}

corale_host member_host(struct member *self)
{
    return (corale_host){self->rank, self->size, allgather, NULL, self};
}

corale_team *member_team(struct member *self)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    REQUIRE_OK(corale_team_create(&host, &team));
    return team;
}

static int allgather_on(void *team, const void *mine, void *all, size_t bytes)
{
    return (int)corale_allgather(team, mine, all, bytes, CORALE_BYTE);
}

corale_status team_duplicate(corale_team *parent, corale_team **team)
{
    corale_host host = {corale_team_rank(parent), corale_team_size(parent), allgather_on, NULL, parent};
    return corale_team_create(&host, team);
}

void sleep_ns(uint64_t nanoseconds)
{
    struct timespec left = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}
