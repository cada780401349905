/* Takes a call's segments through their rounds, several at a time. It knows nothing of the ranks inside a node.
 *
 * Segment s travels in berth s % WINDOW, and each berth has its own tag. All leaders use a berth for the same
 * segments in the same order, so MPI's ordering matches each message to its leg. */
#pragma once

#include "core/scratch.h"
#include "netpath/leaders/round.h"
#include "netpath/leaders/wire.h"

/* to = sources[0] op sources[1] op ... False: no memory. */
typedef bool fold_function(const void *context, void *to, const char *const *sources, int count, size_t bytes);

/* How messages reach the other leaders. */
struct channel {
    const struct wire *wire;
    MPI_Comm comm;
    int first_tag; /* of WINDOW */
};

struct berth {
    bool busy;
    int round_index;
    int pending;   /* legs */
    int receiving; /* of those */
    char *buffer;
    struct trip trip;
    struct round round;
    struct scratch operands;
};

struct convoy {
    const struct map *map;
    struct channel channel;
    const struct route *route;
    fold_function *fold;
    const void *fold_context;
    corale_status status; /* once it has failed; corale_error() then has the cause */
    int busy_berths;
    int used_berths;
    struct family family;
    struct berth berths[WINDOW];
    MPI_Request *requests; /* map->most_legs for each berth */
    uint8_t *unconfirmed;  /* by node: see needs_confirming */
};

/* NULL: no memory. */
struct convoy *convoy_create(const struct map *map, struct channel channel);
void convoy_free(struct convoy *convoy); /* NULL is ignored */

/* The route must last until convoy_end. */
void convoy_begin(struct convoy *convoy, const struct route *route, fold_function *fold, const void *fold_context);
/* Once it is idle. */
void convoy_end(struct convoy *convoy);
/* Gives up all messages in flight. Working memory that MPI may still use is never freed. */
void convoy_abandon(struct convoy *convoy);

/* The segment's berth must have room. The buffer is in use until it has room again. */
void convoy_launch(struct convoy *convoy, size_t segment, char *buffer);
/* True if anything got further. */
bool convoy_advance(struct convoy *convoy);

INLINE struct trip convoy_trip(const struct convoy *convoy, size_t segment)
{
    return (struct trip){convoy->map, convoy->route, &convoy->family, segment, route_length(convoy->route, segment)};
}

INLINE bool convoy_has_room(const struct convoy *convoy, size_t segment)
{
    return !convoy->berths[segment % WINDOW].busy;
}

/* Whether the buffer of a launched segment holds its result. It may still be on its way to other nodes. */
INLINE bool convoy_has_result(const struct convoy *convoy, size_t segment)
{
    const struct berth *berth = &convoy->berths[segment % WINDOW];
    return !berth->busy || (berth->round.last && berth->receiving == 0);
}

INLINE bool convoy_is_idle(const struct convoy *convoy)
{
    return convoy->busy_berths == 0;
}
