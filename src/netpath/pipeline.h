/* A call across nodes. Each segment flows into its node's leader, among the leaders, and out again to the
 * node's ranks, while other segments are in the other stages. */
#pragma once

#include "core/lane.h"
#include "netpath/leaders/convoy.h"

/* Room for a segment that has no place in the user's buffer. */
struct stall {
    struct pooled *shared; /* the node's ranks read it directly */
    struct scratch private;
};

/* The bridge_state of a lane. */
struct pipeline {
    struct convoy *convoy;
    const struct tactics *tactics;
    int number; /* of the lane, the same on all ranks; its tags follow from it */

    /* Of the current call. */
    struct route route;
    struct reducer reducer;
    int leader; /* its rank in the node */
    bool leads;
    char *home; /* where the leader's buffers lie in the user's; NULL if they lie in stalls */
    size_t segments, entered, left;
    bool in_node;         /* `inner` is running */
    struct call inner;    /* on the node's lane */
    struct scratch piece; /* of this rank's block, where the user's is not packed */
    char token;           /* what a barrier reduces */
    struct stall stalls[WINDOW];
};

/* NULL: no memory. */
struct pipeline *pipeline_create(const struct map *map, const struct tactics *tactics, struct channel channel);
void pipeline_free(struct pipeline *pipeline); /* NULL is ignored */

/* These two are those of struct bridge. */
const struct algorithm *pipeline_choose(const corale_team *team, const struct call *call);
void pipeline_abandon(struct lane *lane);

INLINE struct pipeline *pipeline_of(const struct call *call)
{
    return call->lane->bridge_state;
}
