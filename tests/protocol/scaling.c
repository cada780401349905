/* How the default algorithms' traffic grows, counted at 8 to 256 ranks on simulated dual-socket nodes. */
#include "protocol/traffic.h"
#include "support/suite.h"

#include <math.h>
#include <string.h>

static const struct machine_kind *const kinds[] = {&epyc, &xeon};

static void require_at_most(double counted, double limit, const char *what)
{
    if (counted > limit)
        GIVE_UP("%s: %.0f, above %.0f", what, counted, limit);
}

static struct traffic count(size_t kind, int ranks, corale_collective collective, size_t bytes)
{
    doing("%s, %d ranks, %s of %zu bytes", kinds[kind]->name, ranks, corale_collective_name(collective), bytes);
    return traffic_count(kinds[kind], ranks, collective, bytes);
}

static double objects(size_t kind, int ranks, int level)
{
    REQUIRE_OK(corale_set("topology", kinds[kind]->topology));
    return topology_core_seat(ranks - 1).in[level] + 1;
}

JOB_TEST(small_collectives_grow_as_the_logarithm_of_the_ranks, 1)
{
    static const corale_collective collectives[] = {CORALE_BARRIER, CORALE_BCAST, CORALE_REDUCE, CORALE_ALLREDUCE,
                                                    CORALE_SCAN};
    static const int sizes[] = {8, 24, 64, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(collectives) * COUNT_OF(sizes); i++) {
            int ranks = sizes[i % COUNT_OF(sizes)];
            struct traffic traffic = count(kind, ranks, collectives[i / COUNT_OF(sizes)], 8);
            REQUIRE(traffic.path >= 1 && traffic.polled >= 1);
            require_at_most(traffic.path, 3 * log2(ranks), "line transfers on the critical path");
            require_at_most(traffic.polled, 3 * log2(ranks), "lines that one rank polls");
        }
}

JOB_TEST(a_tiny_alltoall_polls_twice_the_square_root_of_the_ranks, 1)
{
    static const int sizes[] = {24, 100, 256};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct traffic traffic = count(i % COUNT_OF(kinds), sizes[i], CORALE_ALLTOALL, 8);
        REQUIRE(traffic.polled >= sqrt(sizes[i]));
        require_at_most(traffic.polled, 2 * sqrt(sizes[i]), "lines that one rank polls");
        require_at_most(traffic.path, 8 * sqrt(sizes[i]), "line transfers on the critical path");
    }
}

JOB_TEST(the_count_shows_a_flat_barrier_growing_linearly, 1)
{
    REQUIRE_OK(corale_set("algorithm", "flat"));
    struct traffic traffic = count(0, 64, CORALE_BARRIER, 8);
    REQUIRE(traffic.path == 63 && traffic.polled == 63);
    /* Each of the 8 caches fetches the line of each rank outside it. */
    REQUIRE(traffic.crossing[LEVEL_L3] == 8 * 56 * LINE);
}

JOB_TEST(a_bcast_payload_enters_each_package_numa_node_and_cache_once, 1)
{
    enum { BYTES = 48 * KIB };
    static const int sizes[] = {8, 100, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct traffic traffic = count(kind, sizes[i], CORALE_BCAST, BYTES);
            for (int level = 0; level < LEVELS; level++) {
                REQUIRE(traffic.crossing[level] >= (objects(kind, sizes[i], level) - 1) * BYTES);
                require_at_most(traffic.most_entering[level], 1.05 * BYTES, "bytes that enter one object");
            }
        }
}

/* Its many flags add up to a tenth. */
JOB_TEST(a_long_bcast_in_slices_enters_each_numa_node_once_too, 1)
{
    enum { BYTES = 256 * KIB };
    static const int sizes[] = {100, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct traffic traffic = count(kind, sizes[i], CORALE_BCAST, BYTES);
            REQUIRE(strcmp(traffic.algorithm, "spread") == 0);
            REQUIRE(traffic.crossing[LEVEL_NUMA] >= (objects(kind, sizes[i], LEVEL_NUMA) - 1) * BYTES);
            require_at_most(traffic.most_entering[LEVEL_PACKAGE], 1.1 * BYTES, "bytes that enter one package");
            require_at_most(traffic.most_entering[LEVEL_NUMA], 1.1 * BYTES, "bytes that enter one NUMA node");
            require_at_most(traffic.most_entering[LEVEL_L3], 1.35 * BYTES, "bytes that enter one cache");
            require_at_most(traffic.fetched, 1.1 * BYTES, "bytes that one rank fetches");
        }
}

JOB_TEST(gathers_of_short_blocks_poll_a_logarithmic_number_of_ranks, 1)
{
    static const corale_collective collectives[] = {CORALE_GATHER, CORALE_ALLGATHER, CORALE_ALLGATHERV};
    static const int sizes[] = {24, 100, 256};
    for (size_t i = 0; i < COUNT_OF(collectives) * COUNT_OF(sizes); i++) {
        int ranks = sizes[i % COUNT_OF(sizes)];
        size_t bytes = i % 2 ? 8 : 512;
        struct traffic traffic = count(i / 2 % COUNT_OF(kinds), ranks, collectives[i / COUNT_OF(sizes)], bytes);
        REQUIRE(traffic.fetched >= (ranks - 1.0) * (double)bytes);
        require_at_most(traffic.polled, 5 * log2(ranks), "lines that one rank polls");
    }
}

/* Reducing and then gathering cannot move less than twice the vector. Each further tier adds to it. */
JOB_TEST(a_large_allreduce_moves_a_few_vectors_per_rank_and_per_border, 1)
{
    enum { BYTES = 64 * KIB };
    static const int sizes[] = {8, 100, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct traffic traffic = count(kind, sizes[i], CORALE_ALLREDUCE, BYTES);
            REQUIRE(traffic.fetched >= BYTES);
            require_at_most(traffic.polled, 10 * log2(sizes[i]), "lines that one rank polls");
            require_at_most(traffic.fetched, 4 * BYTES, "bytes that one rank fetches");
            require_at_most(traffic.most_entering[LEVEL_PACKAGE], 2 * BYTES, "bytes that enter one package");
            require_at_most(traffic.most_entering[LEVEL_NUMA], 4 * BYTES, "bytes that enter one NUMA node");
        }
}

JOB_TEST(the_root_of_a_large_reduce_polls_few_ranks, 1)
{
    enum { BYTES = 48 * KIB };
    static const int sizes[] = {12, 100, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct traffic traffic = count(kind, sizes[i], CORALE_REDUCE, BYTES);
            REQUIRE(traffic.fetched >= BYTES);
            require_at_most(traffic.polled, 7 * log2(sizes[i]), "lines that one rank polls");
            require_at_most(traffic.fetched, 2.5 * BYTES, "bytes that one rank fetches");
        }
}

JOB_TEST(a_reduce_scatter_moves_about_one_vector_per_rank, 1)
{
    static const int sizes[] = {12, 100, 256};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            double vector = sizes[i] * 256.0;
            struct traffic traffic =
                count(kind, sizes[i], i % 2 ? CORALE_REDUCE_SCATTER : CORALE_REDUCE_SCATTER_BLOCK, 256);
            REQUIRE(traffic.fetched >= vector * 0.9);
            require_at_most(traffic.polled, 5 * log2(sizes[i]), "lines that one rank polls");
            require_at_most(traffic.fetched, 1.6 * vector, "bytes that one rank fetches");
            require_at_most(traffic.most_entering[LEVEL_PACKAGE], vector, "bytes that enter one package");
        }
}

JOB_TEST(a_long_scan_moves_one_vector_per_rank, 1)
{
    enum { BYTES = 40 * KIB, WAKING = 8 * LINE };
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct traffic traffic = count(kind, kind ? 40 : 200, kind ? CORALE_EXSCAN : CORALE_SCAN, BYTES);
        REQUIRE(traffic.fetched >= BYTES);
        require_at_most(traffic.fetched, 1.05 * BYTES + WAKING, "bytes that one rank fetches");
    }
}

/* In a bad order of meetings, each rank waits for the one before it, and the path grows with the ranks. */
JOB_TEST(a_halo_exchange_grows_with_the_neighbours_and_not_with_the_ranks, 1)
{
    static const int grids[][4] = {{8}, {100}, {16, 12}, {8, 8, 4}};
    static const size_t sizes[] = {512, 16 * KIB, 48 * KIB};
    for (size_t i = 0; i < COUNT_OF(grids) * COUNT_OF(sizes); i++) {
        const int *grid = grids[i / COUNT_OF(sizes)];
        size_t bytes = sizes[i % COUNT_OF(sizes)];
        doing("a grid of %d, %d, %d with blocks of %zu bytes", grid[0], grid[1], grid[2], bytes);
        struct traffic traffic = traffic_count_halo(&epyc, grid, bytes);
        double own_lines = 2.0 * (1 + !!grid[1] + !!grid[2]) * (double)bytes / LINE;
        REQUIRE(traffic.path >= own_lines);
        require_at_most(traffic.path, 4 * own_lines, "line transfers on the critical path");
    }
}

SUITE(cmocka_unit_test(a_halo_exchange_grows_with_the_neighbours_and_not_with_the_ranks),
      cmocka_unit_test(small_collectives_grow_as_the_logarithm_of_the_ranks),
      cmocka_unit_test(a_tiny_alltoall_polls_twice_the_square_root_of_the_ranks),
      cmocka_unit_test(the_count_shows_a_flat_barrier_growing_linearly),
      cmocka_unit_test(a_bcast_payload_enters_each_package_numa_node_and_cache_once),
      cmocka_unit_test(a_long_bcast_in_slices_enters_each_numa_node_once_too),
      cmocka_unit_test(gathers_of_short_blocks_poll_a_logarithmic_number_of_ranks),
      cmocka_unit_test(a_large_allreduce_moves_a_few_vectors_per_rank_and_per_border),
      cmocka_unit_test(the_root_of_a_large_reduce_polls_few_ranks),
      cmocka_unit_test(a_reduce_scatter_moves_about_one_vector_per_rank),
      cmocka_unit_test(a_long_scan_moves_one_vector_per_rank))
