/* Runs a function on every rank of a job, in real processes or in threads. */
#pragma once

#include "support/require.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

enum { MAX_RANKS = 256, NOTES = 8 };

struct job;

struct member {
    int rank;
    int size;
    const void *argument;
    struct job *job;
    _Atomic uint64_t *notes;         /* NOTES numbers that the whole job shares, at first 0 */
    const struct seat *claimed_seat; /* if set, what this rank tells others in place of the truth */
    const char *claimed_version;
};

typedef void rank_function(struct member *self);

struct job *job_start(int size, rank_function *body, const void *argument);
pid_t job_pid(const struct job *job, int rank);
_Atomic uint64_t *job_notes(struct job *job);
/* True if every rank returned from its function, but for `victim` (or -1), which SIGKILL must have ended. */
bool job_wait(struct job *job, int victim);
void job_free(struct job *job);
/* Both of the above. */
bool job_finish(struct job *job, int victim);

bool job_run(int size, rank_function *body, const void *argument);
/* True if a job of one rank fails, and prints `pattern`, in which * stands for any text. */
bool job_fails_saying(rank_function *body, const char *pattern);
void job_run_threads(int size, rank_function *body, const void *argument);

/* These two do not use corale. */
void member_meet(struct member *self);
corale_host member_host(struct member *self);

corale_team *member_team(struct member *self);
/* Forms a team through the collectives of another, as an MPI library would. */
corale_status team_duplicate(corale_team *parent, corale_team **team);

void sleep_ns(uint64_t nanoseconds);
