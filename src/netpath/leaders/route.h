/* How a call travels among the leaders: its pattern, and how it is cut into segments. The choice rests only
 * on what every rank knows. */
#pragma once

#include "core/collectives.h"
#include "netpath/leaders/map.h"

enum { WINDOW = 8 }; /* segments under way at a time */

/* In the order of the choices of the setting leader_algorithm. */
enum pattern { PATTERN_NONE, PATTERN_DOUBLING, PATTERN_TREE, PATTERN_TWIN, PATTERN_HALVING, PATTERN_RING, PATTERNS };

/* The settings of those names. */
struct tactics {
    enum pattern leader_algorithm;
    size_t leader_small;
    size_t leader_segment;
    size_t leader_block;
    int leader_radix;
};

struct tactics tactics_from_settings(void);

struct route {
    corale_collective collective; /* a barrier travels as an allreduce */
    int root;                     /* a rank; 0 where there is none */
    size_t bytes;                 /* of the vector, or of one rank's block */
    size_t element;
    bool commutative;

    /* Set by route_choose. */
    enum pattern pattern;
    const struct tree *tree; /* of PATTERN_TREE */
    size_t segment;          /* of `bytes`; whole elements */
};

/* False if the call is better left to the host. */
bool route_choose(struct route *route, const struct map *map, const struct tactics *tactics);

INLINE size_t route_segments(const struct route *route)
{
    return route->bytes <= route->segment ? 1 : divide_up(route->bytes, route->segment);
}

INLINE size_t route_length(const struct route *route, size_t segment)
{
    return min_size(route->segment, route->bytes - segment * route->segment);
}
