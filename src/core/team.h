/* A team: who its members are, its trees and choices, and its two standing lanes. */
#pragma once

#include "core/call.h"
#include "core/tree.h"
#include "shmem/mailbox.h"
#include "shmem/placement.h"

/* How a team that spans nodes does its work. It has no mailboxes: each of its lanes drives a lane of the
 * team on this node. */
struct bridge {
    /* NULL if the call is not offered, which every rank must find alike. */
    const struct algorithm *(*choose)(const corale_team *team, const struct call *call);
    /* Collective and blocking: readies a persistent lane, whose `local` it sets. Fails on all if one is NULL. */
    corale_status (*open_lane)(corale_team *team, struct lane *lane);
    /* A call has ended because the team broke: gives up the lane's messages. It may come more than once. */
    void (*abandon)(struct lane *lane);
    /* For every lane, then for the team. They must not communicate. */
    void (*close_lane)(struct lane *lane);
    void (*close)(corale_team *team);
};

struct corale_team {
    int rank;
    int size;
    _Atomic int status;                      /* a corale_status; set once */
    bool folds_once;                         /* every reduction is one fold of all operands */
    bool crowded;                            /* agreed, unlike the manners: it shapes the algorithms */
    bool spends;                             /* see copy.h */
    uint32_t slot_below[CORALE_COLLECTIVES]; /* choices_brief_below, without a ring */
    struct lane *blocking;
    struct lane *queued;
    const struct kernels *kernels;
    struct choices *choices;
    struct tree *fan_in;
    struct tree *fan_out;
    struct tree *ordered; /* positions are ranks; NULL if that is true of the other two */
    int radix;
    struct manners manners;
    const char *arena; /* this process's */
    size_t arena_span;

    size_t chunk; /* the largest post with a ring of full size */
    size_t memory;
    struct placement control_placement, data_placement;
    uint64_t timeout;
    uint64_t first_sequence;
    int *names; /* each member's rank as the user knows it: they differ in the node's part of a larger team */

    const struct bridge *bridge;
    void *bridge_state;
    struct farewell {
        void (*call)(void *context); /* may be NULL; runs when the team's last user has gone */
        void *context;
    } farewell;
    _Atomic int users;     /* its owner, its requests and its persistent lanes */
    _Atomic uint64_t seal; /* of this rank's offers; 0 once the team is broken, or if it makes none */
    _Atomic bool failing;
    char failure[ERROR_TEXT_BYTES];
};

/* A team with no mailboxes: of one rank, or the start of one that spans nodes. NULL: no memory. */
corale_team *team_create_bare(int rank, int size, struct manners manners) PRIVATE_API(team_create_bare);
/* The same without lanes. */
corale_team *team_allocate(int rank, int size, struct manners manners);
/* Builds the trees and choices. */
bool team_plan(corale_team *team, const struct seat *seats);
void team_retain(corale_team *team);
void team_release(corale_team *team) PRIVATE_API(team_release);

/* Breaks the team with this thread's corale_error(), and tells the other members. */
void team_fail(corale_team *team, corale_status status) PRIVATE_API(team_fail);
/* Of a broken team: restores the message, and returns the status. */
corale_status team_failure(const corale_team *team) PRIVATE_API(team_failure);

INLINE bool team_is_broken(const corale_team *team)
{
    return atomic_load_explicit(&team->status, memory_order_acquire) != CORALE_OK;
}

/* Collective and blocking. A lane of its own, for a persistent request; on all ranks or on none. */
corale_status team_open_lane(corale_team *team, struct lane **lane) PRIVATE_API(team_open_lane);
/* In its place, for a rank that has no memory for the request: the others then fail too. */
void team_decline_lane(corale_team *team);
void team_close_lane(struct lane *lane) PRIVATE_API(team_close_lane);
