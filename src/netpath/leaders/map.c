#include "netpath/leaders/map.h"

#include <stdlib.h>
#include <string.h>

/* Adds a level for each time that `factor` divides `cores`, and returns what is left. */
static int divide_out(int cores, int factor, struct butterfly *butterfly)
{
    for (; cores % factor == 0; cores /= factor) {
        butterfly->factors[butterfly->levels++] = factor;
        butterfly->widest = factor > butterfly->widest ? factor : butterfly->widest;
    }
    return cores;
}

/* False if `cores` has too large a prime factor. One below twice the radix costs less than extra nodes do. */
static bool factorise(int cores, int radix, struct butterfly *butterfly)
{
    *butterfly = (struct butterfly){.cores = cores, .widest = 1};
    for (int factor = radix; factor > 1; factor--)
        cores = divide_out(cores, factor, butterfly);
    for (int factor = radix + 1; factor < 2 * radix; factor++)
        cores = divide_out(cores, factor, butterfly);
    return cores == 1;
}

static struct butterfly butterfly_for(int nodes, int radix)
{
    struct butterfly butterfly;
    while (!factorise(nodes, radix, &butterfly))
        nodes--;
    return butterfly;
}

static void line_up(struct map *map)
{
    for (int rank = 0; rank < map->ranks; rank++)
        map->position_of[rank] = map->first_of[map->node_of[rank] + 1]++;
    for (int node = 0; node < map->nodes; node++)
        map->first_of[node + 1] += map->first_of[node];
    map->by_block = true;
    for (int rank = 0; rank < map->ranks; rank++) {
        int position = map->position_of[rank] += map->first_of[map->node_of[rank]];
        map->rank_at[position] = rank;
        map->by_block &= position == rank;
    }
}

struct map *map_create(const int *node_of, int ranks, int nodes, int rank, int radix)
{
    struct map *map = calloc(1, sizeof *map + (3 * (size_t)ranks + (size_t)nodes + 1) * sizeof(int));
    if (!map)
        return NULL;
    map->ranks = ranks;
    map->nodes = nodes;
    map->node = node_of[rank];
    map->node_of = memcpy(map + 1, node_of, (size_t)ranks * sizeof *node_of);
    map->position_of = map->node_of + ranks;
    map->rank_at = map->position_of + ranks;
    map->first_of = map->rank_at + ranks;
    line_up(map);

    map->butterfly = butterfly_for(nodes, radix);
    map->knomial = tree_create(nodes, map->node, NULL, radix);
    map->binomial = tree_create(nodes, map->node, NULL, 2);
    if (!map->knomial || !map->binomial) {
        map_free(map);
        return NULL;
    }
    size_t relatives = max_size((size_t)map->knomial->most_members, (size_t)map->binomial->most_members);
    map->most_legs = (int)max_size(relatives, 2 * (size_t)(map->butterfly.widest - 1));
    return map;
}

void map_free(struct map *map)
{
    if (!map)
        return;
    free(map->knomial);
    free(map->binomial);
    free(map);
}
