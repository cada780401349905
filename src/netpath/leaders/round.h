/* A segment's trip among the leaders, as one of them sees it: rounds of messages, each of which ends before
 * the next begins. Pure arithmetic.
 *
 * A leader keeps the segment in one buffer. That of a vector holds `length` bytes. That of a gather, scatter
 * or allgather holds `length` bytes for each of a run of positions. */
#pragma once

#include "netpath/leaders/route.h"

struct range {
    size_t start, end;
};

enum leg_kind {
    LEG_SEND,
    LEG_STORE, /* receives into the buffer */
    LEG_FOLD,  /* receives an operand; those of one round share their range, and are listed in order */
};

struct leg {
    enum leg_kind kind;
    int node;
    struct range range; /* of the buffer */
};

struct round {
    struct leg *legs; /* room for map->most_legs */
    int count;
    int own;        /* how many operands precede this node's */
    bool spreading; /* it passes on the result */
    bool last;
};

struct trip {
    const struct map *map;
    const struct route *route;
    const struct family *family; /* of PATTERN_TREE */
    size_t segment;
    size_t length;
};

/* Each fills in an empty round. */
void butterfly_round(const struct trip *trip, int index, struct round *round);
void circuit_round(const struct trip *trip, int index, struct round *round);
void tree_round(const struct trip *trip, int index, struct round *round);

/* The two ends of a message agree on its size, so both leave out an empty one. */
INLINE void round_add(struct round *round, enum leg_kind kind, int node, struct range range)
{
    if (range.start < range.end)
        round->legs[round->count++] = (struct leg){kind, node, range};
}

/* The nodes [first, end) whose blocks a leader's buffer holds: a subtree, where that is all it sees. */
struct run {
    int first, end;
};

INLINE struct run trip_run(const struct trip *trip)
{
    if (is_one_of(trip->route->collective, ALLGATHERS))
        return (struct run){0, trip->map->nodes};
    return (struct run){trip->family->bounds[0], trip->family->bounds[trip->family->members]};
}

/* Where the data of some nodes lies in the buffer. */
INLINE struct range trip_range(const struct trip *trip, struct run run)
{
    if (!is_one_of(trip->route->collective, BLOCKWISE))
        return (struct range){0, trip->length};
    const int *first_of = trip->map->first_of;
    int origin = first_of[trip_run(trip).first];
    return (struct range){(size_t)(first_of[run.first] - origin) * trip->length,
                          (size_t)(first_of[run.end] - origin) * trip->length};
}

/* The whole buffer. */
INLINE struct range trip_buffer(const struct trip *trip)
{
    return is_one_of(trip->route->collective, BLOCKWISE) ? trip_range(trip, trip_run(trip))
                                                         : (struct range){0, trip->length};
}

/* One of `parts` nearly equal runs of elements. */
INLINE struct range trip_part(const struct trip *trip, struct range whole, int part, int parts)
{
    size_t element = trip->route->element;
    size_t elements = (whole.end - whole.start) / element;
    return (struct range){whole.start + elements * (size_t)part / (size_t)parts * element,
                          whole.start + elements * (size_t)(part + 1) / (size_t)parts * element};
}

/* What a leader does with data on its way towards the result. */
INLINE enum leg_kind trip_intake(const struct trip *trip)
{
    return is_one_of(trip->route->collective, REDUCTIONS) ? LEG_FOLD : LEG_STORE;
}
