/* One launch: a board, and the processes that work on it. */
#pragma once

#include "setups.h"
#include "worker/board.h"

/* How to start MPI jobs. */
struct starter {
    const char *const *words;
    const char *worker;
    const char *library; /* may be NULL */
    bool has_component;
};

struct starter starter_find(const char *const *words);

struct job {
    const struct setup *setup;
    struct board *board;
    int descriptor;
    int64_t deadline;                                    /* 0: none */
    void (*watch)(const struct job *job, void *watcher); /* called now and then; may be NULL */
    void *watcher;
    bool ran_out; /* the deadline ended it */
};

struct job job_create(const struct setup *setup);
/* Both return NULL, or else why the job failed. */
const char *job_run_forked(struct job *job, void (*body)(struct member *member, void *context), void *context);
const char *job_run_mpi(struct job *job, const struct starter *starter);
void job_free(struct job *job);

/* Zeroed memory that forked ranks share with the command. It lasts until exit. */
void *job_shared(size_t count, size_t size);
