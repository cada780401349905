#include "job.h"

#include "cli.h"
#include "installation.h"
#include "route.h"
#include "system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STALL_SECONDS = 300, WATCH_NS = 200000000 };

struct children {
    pid_t at[MAX_RANKS]; /* 0 once reaped */
    int count, left;
    int stop_signal;
};

struct starter starter_find(const char *const *words)
{
    if (!path_of_program(words[0]))
        cli_fail("%s: command not found", words[0]);
    struct route route = route_for(words);
    if (route.obstacle)
        cli_fail("%s", route.obstacle);
    bool open_mpi = route.mpi.abi == ABI_OPEN_MPI;
    const char *name = text("corale-bench-%s", open_mpi ? "openmpi" : "mpich");
    const char *worker = installation_find(text("../tools/bench/%s", name), text("corale/%s", name));
    if (!worker)
        cli_fail("%s is missing: build corale with the MPI that %s belongs to", name, words[0]);
    return (struct starter){words, worker, route.mpi.library, route.kind == ROUTE_COMPONENT};
}

struct job job_create(const struct setup *setup)
{
    struct job job = {.setup = setup};
    struct board *board = job.board = board_create(&job.descriptor);
    if (!board)
        cli_fail("cannot make memory to share with the ranks: %m");
    board->ranks = setup->ranks;
    board->crowded = cores_are_crowded(setup->ranks);
    board->shared_buffers = setup->shared_buffers;
    board->with_corale = setup->route != VIA_MPI;
    for (int rank = 0; rank < setup->ranks; rank++)
        board->cpus[rank] = cores_cpu(setup->binding, rank, setup->ranks);
    return job;
}

void job_free(struct job *job)
{
    board_close(job->board);
    close(job->descriptor);
}

void *job_shared(size_t count, size_t size)
{
    void *memory = mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        cli_fail("cannot make memory to share with the ranks: %m");
    return memory;
}

/* Returns true in the child, which does not outlive the command. */
static bool fork_child(struct children *children)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start a process: %m");
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, children->stop_signal) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    children->at[children->count++] = child;
    children->left++;
    return child == 0;
}

static const char *reap(struct children *children, int options)
{
    const char *trouble = NULL;
    for (int i = 0; i < children->count; i++) {
        int status = 0;
        if (!children->at[i] || waitpid(children->at[i], &status, options) == 0)
            continue;
        children->at[i] = 0;
        children->left--;
        if (WIFSIGNALED(status))
            trouble = text("a process was ended by a signal: %s", strsignal(WTERMSIG(status)));
        else if (WEXITSTATUS(status))
            trouble = text("a process exited with status %d", WEXITSTATUS(status));
    }
    return trouble;
}

static const char *watch(struct job *job, struct children *children, const sigset_t *child_ended)
{
    int64_t done = -1;
    int64_t stalled_at = 0;
    const char *trouble = NULL;
    while (!(trouble = reap(children, WNOHANG)) && children->left) {
        if (job->board->done.value != done) {
            done = job->board->done.value;
            stalled_at = now_ns() + STALL_SECONDS * INT64_C(1000000000);
        }
        job->ran_out = job->deadline && now_ns() > job->deadline;
        if (job->ran_out || now_ns() > stalled_at)
            return job->ran_out ? NULL : text("no progress for %d s", STALL_SECONDS);
        if (job->watch)
            job->watch(job, job->watcher);
        sigtimedwait(child_ended, NULL, &(struct timespec){0, WATCH_NS});
    }
    return trouble;
}

static const char *finish(struct job *job, struct children *children)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    const char *trouble = watch(job, children, &child_ended);
    sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
    for (int i = 0; i < children->count; i++)
        if (children->at[i])
            kill(children->at[i], children->stop_signal);
    reap(children, 0);
    return trouble && *job->board->complaint ? text("%s", job->board->complaint) : trouble;
}

const char *job_run_forked(struct job *job, void (*body)(struct member *member, void *context), void *context)
{
    const struct words *settings = &job->setup->settings;
    struct children children = {.stop_signal = SIGKILL};
    for (int rank = 0; rank < job->setup->ranks; rank++) {
        if (!fork_child(&children))
            continue;
        board_bind(job->board, job->board->cpus[rank]);
        for (size_t i = 0; i < settings->count; i += 2)
            if (corale_set(settings->at[i], settings->at[i + 1]) != CORALE_OK)
                board_fail(job->board, "%s", corale_error());
        body(&(struct member){.board = job->board, .rank = rank}, context);
        _exit(EXIT_SUCCESS);
    }
    return finish(job, &children);
}

/* The launcher's own output must not mix with results on the command's. */
static _Noreturn void become_launcher(const struct job *job, const struct starter *starter)
{
    const struct setup *setup = job->setup;
    struct words command = {0};
    if (setup->route != VIA_MPI)
        words_add_all(&command, (const char *[]){"/proc/self/exe", "run", "--route", via_name(setup->route), NULL});
    words_add_all(&command, starter->words);
    words_add_all(&command, (const char *[]){"-n", text("%d", setup->ranks), starter->worker,
                                             text("/proc/%d/fd/%d", job->board->owner, job->descriptor), NULL});
    for (size_t i = 0; i < setup->settings.count; i += 2)
        setenv(text("CORALE_%s", text_upper(setup->settings.at[i])), setup->settings.at[i + 1], true);
    /* Under a batch system, Open MPI may count fewer slots than there are cores. It would then refuse, or yield. */
    if (!job->board->crowded) {
        setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", false);
        setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", false);
        setenv("OMPI_MCA_mpi_yield_when_idle", "0", false);
    }
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(command.at[0], (char *const *)command.at);
    board_fail(job->board, "cannot run %s: %m", command.at[0]);
}

const char *job_run_mpi(struct job *job, const struct starter *starter)
{
    struct children children = {.stop_signal = SIGTERM}; /* lets it end its ranks */
    snprintf(job->board->library_path, sizeof job->board->library_path, "%s", starter->library ?: "");
    if (fork_child(&children))
        become_launcher(job, starter);
    return finish(job, &children);
}
