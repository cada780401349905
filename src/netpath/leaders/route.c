#include "netpath/leaders/route.h"

#include "core/settings.h"

#include <limits.h>

enum {
    VECTORS = ONLY(CORALE_BCAST) | ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE),
    BLOCKS = ONLY(CORALE_GATHER) | ONLY(CORALE_SCATTER) | ONLY(CORALE_ALLGATHER),
    CUT_FURTHER = 4, /* how much longer a segment is if each message holds only a part of it */
    CUT_FURTHEST = 32,
    SHORTEST_PIECE = 256, /* of one rank's block */
    SHORTEST_SLICE = 512,
};

static const unsigned collectives_of[PATTERNS] = {
    [PATTERN_DOUBLING] = ONLY(CORALE_ALLREDUCE) | ONLY(CORALE_ALLGATHER),
    [PATTERN_TREE] = VECTORS | BLOCKS,
    [PATTERN_TWIN] = VECTORS,
    [PATTERN_HALVING] = ONLY(CORALE_BCAST) | ONLY(CORALE_ALLREDUCE),
    [PATTERN_RING] = ONLY(CORALE_ALLREDUCE),
};

struct tactics tactics_from_settings(void)
{
    const struct settings *settings = settings_get();
    return (struct tactics){(enum pattern)settings->leader_algorithm, settings->leader_small, settings->leader_segment,
                            settings->leader_block, (int)settings->leader_radix};
}

static bool can_carry(enum pattern pattern, const struct route *route, const struct map *map)
{
    if (pattern == PATTERN_HALVING && route->collective == CORALE_BCAST)
        return map->butterfly.cores == map->nodes;
    bool keeps_order = pattern != PATTERN_TWIN && pattern != PATTERN_RING;
    return is_one_of(route->collective, collectives_of[pattern]) && (route->commutative || keeps_order);
}

/* In a butterfly, a node that is no core doubles its neighbour's traffic. A ring's price is its rounds. */
static bool ring_pays(const struct route *route, const struct map *map, size_t small)
{
    return map->butterfly.cores < map->nodes && route->bytes / (size_t)map->nodes >= 6 * small &&
           can_carry(PATTERN_RING, route, map);
}

/* docs/nodes.md gives the simulations behind the limits. */
static enum pattern best_pattern(const struct route *route, const struct map *map, size_t small)
{
    switch (route->collective) {
    case CORALE_ALLREDUCE:
        if (route->bytes <= 4 * small || map->nodes == 2)
            return PATTERN_DOUBLING;
        return ring_pays(route, map, small) ? PATTERN_RING : PATTERN_HALVING;
    case CORALE_ALLGATHER:
        return PATTERN_DOUBLING;
    default:
        /* A tree this deep takes longer to fill than the root takes to send everything twice. */
        if (map->nodes >= 24 && route->bytes >= 8 * small && can_carry(PATTERN_HALVING, route, map))
            return PATTERN_HALVING;
        return route->bytes > small && can_carry(PATTERN_TWIN, route, map) ? PATTERN_TWIN : PATTERN_TREE;
    }
}

/* A deep pipeline fills sooner with short segments, and pays for fewer messages with long ones. With several of
 * them sharing each link, the best length grows about as the cube root of the vector's. */
static size_t pipelined_segment(size_t bytes, size_t small)
{
    size_t segment = small;
    for (size_t smalls = bytes / small; smalls >= 8; smalls /= 8)
        segment *= 2;
    return segment;
}

static size_t best_segment(const struct route *route, const struct map *map, const struct tactics *tactics)
{
    if (is_one_of(route->collective, BLOCKS))
        return max_size(CUT_FURTHER * tactics->leader_segment / (size_t)map->ranks, SHORTEST_PIECE);
    if (route->pattern == PATTERN_TWIN && map->nodes > 2) {
        /* A node's ranks share out each segment of a reduction, and a shorter slice is not worth its posts. */
        size_t in_slices = route->collective == CORALE_BCAST ? 0 : (size_t)(map->ranks / map->nodes) * SHORTEST_SLICE;
        return min_size(max_size(pipelined_segment(route->bytes, tactics->leader_small), in_slices),
                        tactics->leader_segment);
    }
    if (route->pattern != PATTERN_RING && route->pattern != PATTERN_HALVING)
        return tactics->leader_segment;
    /* Every WINDOW segments pay for all the rounds once, and more nodes take more rounds. A few segments are kept, to
     * overlap with the stages in the nodes. */
    size_t longest = tactics->leader_segment * min_size(CUT_FURTHER + (size_t)map->nodes / 8, CUT_FURTHEST);
    size_t filling = round_up(divide_up(route->bytes, route->collective == CORALE_BCAST ? 2 : 4), route->element);
    return min_size(max_size(filling, CUT_FURTHER * tactics->leader_segment), min_size(longest, INT_MAX));
}

bool route_choose(struct route *route, const struct map *map, const struct tactics *tactics)
{
    if (!is_one_of(route->collective, VECTORS | BLOCKS) || route->element > INT_MAX ||
        (!route->commutative && !map->by_block))
        return false;
    /* Every byte of these must reach its rank anyway, and a leader adds copies. */
    if (is_one_of(route->collective, BLOCKS) && route->bytes > tactics->leader_block)
        return false;
    route->pattern = can_carry(tactics->leader_algorithm, route, map) ? tactics->leader_algorithm
                                                                      : best_pattern(route, map, tactics->leader_small);
    bool is_small = is_one_of(route->collective, VECTORS) && route->bytes <= tactics->leader_small;
    route->tree = is_small ? map->knomial : map->binomial;
    size_t segment = best_segment(route, map, tactics);
    route->segment = route->bytes <= segment ? route->bytes : max_size(segment / route->element, 1) * route->element;
    return true;
}
