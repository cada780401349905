/* What corale keeps for an MPI communicator: its team, or why it has none. */
#pragma once

#include "core/team.h"
#include "netpath/derived.h"
#include "netpath/leaders/wire.h"
#include "netpath/report.h"

struct user_op {
    MPI_Op op;
    MPI_Datatype type;
};

/* What differs between the ways into corale. `comm` is the struct comm. */
struct mpi_host {
    int (*allgather)(void *comm, const void *mine, void *all, size_t bytes); /* the host's own */
    void (*progress)(void *comm);
    void (*apply_op)(const void *left, void *right, size_t count, void *user_op);
    const struct type_reader *type_reader;
    size_t (*packed_size)(MPI_Datatype type); /* 0 unless its elements lie packed from the base on; may be NULL */
    const struct wire *wire;
    bool needs_line;      /* on the communicator itself, the wire's messages could match the user's */
    bool has_no_fallback; /* corale serves what it can, even where it gains nothing */
};

struct comm {
    corale_team *team;
    enum reason refusal; /* REASON_NEW until set-up; then REASON_NONE if there is a team */
    bool in_host;        /* the host is running a collective on it: any that it calls meanwhile are its own */
    int rank;
    int size;
    size_t warmup; /* calls still to leave to the host */
    MPI_Comm handle;
    const struct mpi_host *host;
};

/* Set-up gathers a card from every rank, so it takes more calls, or a larger one, to pay for it in a large
 * communicator. */
INLINE size_t set_up_weight(int size)
{
    enum { RANKS = 64 };
    return divide_up((size_t)size, RANKS);
}

/* These two are local. */
void comm_open(struct comm *comm, MPI_Comm handle, int rank, int size, bool inter, const struct mpi_host *host);
void comm_close(struct comm *comm);

/* Collective and blocking. Sets `team` or `refusal`; a failure is the reason for a refusal. */
corale_status comm_form_team(struct comm *comm);

/* The same for a program that does not know about corale: it goes on with the host, unless a setting is bad
 * or the host has failed. Returns an MPI error code. */
int comm_set_up(struct comm *comm);

/* An MPI error code whose string is this thread's corale_error(). */
int mpi_error_from(MPI_Comm handle, corale_status status);

/* The host's progress, for a caller that has only MPI's public interface. */
void comm_probe(void *comm);
