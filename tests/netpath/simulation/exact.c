/* Every leader pattern on every number of nodes up to the world's, against plain arithmetic. */
#include "leader.h"

#include <stdio.h>
#include <stdlib.h>

enum { SEGMENT_WORDS = 32, WORD = sizeof(uint64_t) };

/* Composes the maps x -> high * x + low: associative, and any two operands out of order show. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    uint32_t factor = (uint32_t)(right >> 32);
    return (uint64_t)(factor * (uint32_t)(left >> 32)) << 32 | (uint32_t)(factor * (uint32_t)left + (uint32_t)right);
}

static uint64_t add(uint64_t left, uint64_t right)
{
    return left + right;
}

static void fold_with(uint64_t (*op)(uint64_t, uint64_t), uint64_t *to, const char *const *sources, int count,
                      size_t bytes)
{
    for (size_t i = 0; i < bytes / WORD; i++) {
        uint64_t value = ((const uint64_t *)sources[0])[i];
        for (int source = 1; source < count; source++)
            value = op(value, ((const uint64_t *)sources[source])[i]);
        to[i] = value;
    }
}

static bool fold_ordered(const void *context, void *to, const char *const *sources, int count, size_t bytes)
{
    (void)context;
    fold_with(compose, to, sources, count, bytes);
    return true;
}

static bool fold_sum(const void *context, void *to, const char *const *sources, int count, size_t bytes)
{
    (void)context;
    fold_with(add, to, sources, count, bytes);
    return true;
}

static uint64_t word_of(int node, size_t index)
{
    size_t key[] = {(size_t)node, index};
    return hash_bytes(0, key, sizeof key) | UINT64_C(1) << 32;
}

static void check_vector(struct leader leader, const struct route *route)
{
    const struct map *map = leader.map;
    size_t words = route->bytes / WORD;
    uint64_t data[words];
    for (size_t i = 0; i < words; i++)
        data[i] = word_of(map->node, i);
    leader_run(leader, route, route->commutative ? fold_sum : fold_ordered, (char *)data, route->segment);
    for (size_t i = 0; i < words && (route->collective != CORALE_REDUCE || map->node == route->root); i++) {
        uint64_t expected = word_of(route->collective == CORALE_BCAST ? route->root : 0, i);
        for (int node = 1; route->collective != CORALE_BCAST && node < map->nodes; node++)
            expected = (route->commutative ? add : compose)(expected, word_of(node, i));
        require(data[i] == expected, "a vector is exact");
    }
}

/* One word from or for each node. The word past the buffer shows that it need be no larger than the subtree. */
static void check_blocks(struct leader leader, const struct route *route)
{
    const struct map *map = leader.map;
    bool scatters = route->collective == CORALE_SCATTER;
    bool at_root = map->node == route->root;
    uint64_t data[map->nodes + 1];
    convoy_begin(leader.convoy, route, NULL, NULL);
    struct trip trip = convoy_trip(leader.convoy, 0);
    struct run run = trip_run(&trip);
    for (int node = run.first; node <= run.end; node++)
        data[node - run.first] = node < run.end && (scatters ? at_root : node == map->node) ? word_of(node, 0) : 0;
    leader_run(leader, route, NULL, (char *)data, 0);
    for (int node = run.first; node <= run.end; node++)
        require(data[node - run.first] == (node < run.end ? word_of(node, 0) : 0), "a block is exact");
    require(!at_root || run.end - run.first == map->nodes, "the root has all blocks");
}

static void check_pattern(struct leader leader, enum pattern pattern, size_t words, int root)
{
    static const corale_collective collectives[] = {CORALE_BCAST,  CORALE_REDUCE,  CORALE_ALLREDUCE,
                                                    CORALE_GATHER, CORALE_SCATTER, CORALE_ALLGATHER};
    struct tactics tactics = {pattern, 4 * WORD, SEGMENT_WORDS * WORD, WORD};
    for (size_t i = 0; i < COUNT_OF(collectives); i++) {
        bool blocks = is_one_of(collectives[i], BLOCKWISE);
        struct route route = {.collective = collectives[i],
                              .root = is_one_of(collectives[i], ROOTED) ? root : 0,
                              .bytes = blocks ? WORD : words * WORD,
                              .element = WORD,
                              .commutative = pattern == PATTERN_TWIN || pattern == PATTERN_RING};
        require(route_choose(&route, leader.map, &tactics), "the call is offered");
        if (route.pattern == pattern)
            (blocks ? check_blocks : check_vector)(leader, &route);
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int nodes = rank < 2 ? 2 : rank + 1; nodes <= size; nodes++) {
        struct leader leader = leader_create(nodes, 2 + (nodes + 1) % 5);
        for (enum pattern pattern = PATTERN_DOUBLING; pattern < PATTERNS; pattern++) {
            check_pattern(leader, pattern, 3, nodes - 1);
            check_pattern(leader, pattern, (WINDOW + 1) * SEGMENT_WORDS + 5, nodes / 3);
        }
        leader_free(leader);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("exact on 2 to %d nodes\n", size);
    return MPI_Finalize();
}
