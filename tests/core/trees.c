/* The tree arithmetic, for any size, radix, root and seating. */
#include "core/tree.h"
#include "support/mixture.h"
#include "support/suite.h"

#include <stdlib.h>

enum { MOST = 70 };

struct forest {
    int size;
    struct tree *trees[MOST];
    struct family families[MOST];
    int ranks[MOST][MOST];
    int bounds[MOST][MOST + 1];
};

static struct forest forest;

static void plant(int size, const struct seat *seats, int radix)
{
    for (int rank = 0; rank < MOST; rank++) {
        free(forest.trees[rank]);
        forest.trees[rank] = rank < size ? tree_create(size, rank, seats, radix) : NULL;
    }
    forest.size = size;
}

static void root_at(int root)
{
    for (int rank = 0; rank < forest.size; rank++) {
        forest.families[rank] = (struct family){.ranks = forest.ranks[rank], .bounds = forest.bounds[rank]};
        tree_family(forest.trees[rank], root, &forest.families[rank]);
        assert_in_range(forest.families[rank].members, 1, forest.trees[rank]->most_members);
    }
}

/* Returns the subtree's depth. */
static int check_subtree(int rank, int parent, int start, int end)
{
    const struct family *family = &forest.families[rank];
    int depth = 0;
    assert_int_equal(family->parent, parent);
    assert_true(parent < 0 || family->parent_start == forest.families[parent].bounds[0]);
    assert_true(family->bounds[0] == start && family->bounds[family->members] == end);
    assert_int_equal(family->ranks[family->own], rank);
    assert_int_equal(forest.trees[rank]->rank_at[family->bounds[family->own]], rank);
    assert_int_equal(family->bounds[family->own + 1], family->bounds[family->own] + 1);
    for (int i = 0; i < family->members; i++) {
        int below_child =
            i == family->own ? 0 : 1 + check_subtree(family->ranks[i], rank, family->bounds[i], family->bounds[i + 1]);
        depth = below_child > depth ? below_child : depth;
    }
    return depth;
}

TEST(every_root_reaches_each_rank_once_in_logarithmic_depth)
{
    for (int radix = 2; radix <= 64; radix += radix < 5 ? 1 : 59)
        for (int size = 1, levels = 0, reach = 1; size <= MOST; size++) {
            for (; reach < size; reach *= radix)
                levels++;
            plant(size, NULL, radix);
            assert_true(tree_keeps_rank_order(forest.trees[0]));
            for (int root = 0; root < size; root++) {
                root_at(root);
                assert_in_range(check_subtree(root, -1, 0, size), 0, levels);
                assert_in_range(forest.families[root].members, 1, 1 + levels * (radix - 1));
            }
        }
}

static bool share_object(const struct seat *a, const struct seat *b, int level)
{
    for (int above = 0; above <= level; above++)
        if (a->in[above] != b->in[above])
            return false;
    return true;
}

static int entries_into_object_of(const struct seat *seats, int member, int level)
{
    int entries = 0;
    for (int rank = 0; rank < forest.size; rank++) {
        int parent = forest.families[rank].parent;
        entries += share_object(&seats[rank], &seats[member], level) &&
                   (parent < 0 || !share_object(&seats[parent], &seats[member], level));
    }
    return entries;
}

TEST(one_edge_enters_each_package_node_and_cache)
{
    for (uint64_t seed = 0, random = 0; seed < 100; seed++) {
        struct seat seats[MOST];
        int size = 1 + (int)below(&random, MOST);
        for (int rank = 0; rank < size; rank++)
            seats[rank] = mixture_seat(seed, rank);
        plant(size, seats, 2 + (int)below(&random, 6));
        for (int root = 0; root < size; root += 3) {
            root_at(root);
            assert_in_range(check_subtree(root, -1, 0, size), 0, forest.trees[0]->height);
            for (int i = 0; i < size * LEVELS; i++)
                assert_int_equal(entries_into_object_of(seats, i / LEVELS, i % LEVELS), 1);
        }
    }
}

TEST(a_plan_seats_ranks_on_the_described_machine)
{
    corale_plan *plan = NULL;
    corale_seat seat;
    assert_int_equal(corale_set("topology", "package:2 numa:2 l3:2 core:4 pu:2"), CORALE_OK);
    assert_int_equal(corale_plan_create(40, &plan), CORALE_OK);
    for (int rank = 0; rank < 40; rank++) {
        int core = rank % 32;
        assert_int_equal(corale_plan_seat(plan, rank, 21, &seat), CORALE_OK);
        assert_true(seat.package == core / 16 && seat.numa == core / 8 && seat.l3 == core / 4);
        assert_true((seat.fan_in_parent < 0) == (rank == 21) && (seat.fan_out_parent < 0) == (rank == 21));
    }
    corale_plan_free(plan);
}

SUITE(cmocka_unit_test(every_root_reaches_each_rank_once_in_logarithmic_depth),
      cmocka_unit_test(one_edge_enters_each_package_node_and_cache),
      cmocka_unit_test(a_plan_seats_ranks_on_the_described_machine))
