/* Exact results for every team size, root and message size. */
#include "core/collectives.h"
#include "support/suite.h"
#include "support/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void run_every_collective(corale_team *team, unsigned collectives, struct question question)
{
    for (question.collective = 0; question.collective < CORALE_COLLECTIVES; question.collective++, question.seed++)
        if (is_one_of(question.collective, collectives))
            trial_run(team, &question);
}

static void run_from_every_root(corale_team *team)
{
    int size = corale_team_size(team);
    for (int root = 0; root < size; root++) {
        struct question question = {.root = root, USER_MATRIX_PRODUCT, 3, .in_place = root % 2, .seed = (uint64_t)root};
        run_every_collective(team, ROOTED & ~UNEVEN, question);
    }
    run_every_collective(team, EVERY_COLLECTIVE, (struct question){.root = size / 2, INT_SUM, 5});
    run_every_collective(team, REDUCTIONS & ~REDUCE_SCATTERS, (struct question){.root = size - 1, INT_SUM, 4099});
}

/* The job splits in two at each place in turn, which spares it from mapping its peers again and again. */
JOB_TEST(teams_of_1_to_64_are_exact_from_every_root, 64)
{
    static const char *const machines[] = {"package:2 numa:2 l3:2 core:8 pu:1", "package:2 l3:3 core:3 pu:1",
                                           "core:64 pu:1"};
    for (int cut = 0; cut <= self->size / 2; cut++) {
        bool low = self->rank < cut;
        char name[64];
        corale_team *team = NULL;
        snprintf(name, sizeof name, "exact-%d-%d-%d", getppid(), cut, low);
        REQUIRE_OK(corale_set("topology", machines[(size_t)cut % COUNT_OF(machines)]));
        member_meet(self);
        REQUIRE_OK(corale_team_join(name, low ? self->rank : self->rank - cut, low ? cut : self->size - cut, &team));
        run_from_every_root(team);
        corale_team_free(team);
    }
}

JOB_TEST(a_team_of_256_is_exact, 256)
{
    REQUIRE_OK(corale_set("topology", "package:2 numa:4 l3:4 core:8 pu:1"));
    corale_team *team = member_team(self);
    run_every_collective(team, EVERY_COLLECTIVE, (struct question){.root = 201, INT_SUM, 3});
    run_every_collective(team, ONLY(CORALE_BCAST) | ONLY(CORALE_ALLREDUCE),
                         (struct question){.root = 77, LONG_XOR, 2101});
    corale_team_free(team);
}

JOB_TEST(sizes_round_each_power_of_two_are_exact, 3)
{
    corale_team *team = member_team(self);
    for (size_t power = 1; power <= (size_t)128 * KIB; power *= 2)
        for (size_t bytes = power - 1; bytes <= power + 1; bytes++)
            run_every_collective(team, EVERY_COLLECTIVE, (struct question){.root = (int)(bytes % 3), BYTE_SUM, bytes});
    corale_team_free(team);
}

JOB_TEST(sixty_four_mib_and_a_remainder_are_exact, 2)
{
    corale_team *team = member_team(self);
    run_every_collective(team, ONLY(CORALE_BCAST) | ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE),
                         (struct question){.root = 1, LONG_XOR, (size_t)8 * MIB + 13});
    corale_team_free(team);
}

JOB_TEST(in_place_reductions_are_exact_over_one_to_five_segments, 5)
{
    REQUIRE_OK(corale_set("ring", "64K"));
    corale_team *team = member_team(self);
    for (size_t segments = 1; segments <= 5; segments++)
        run_every_collective(team, REDUCTIONS,
                             (struct question){.root = 3, DOUBLE_SUM, segments * KIB - 1, .in_place = true});
    corale_team_free(team);
}

JOB_TEST(elements_larger_than_a_post_are_folded_in_rank_order, 5)
{
    REQUIRE_OK(corale_set("ring", "8K"));
    corale_team *team = member_team(self);
    for (enum arithmetic_id id = USER_SUM; id <= USER_MATRIX_PRODUCT; id++)
        run_every_collective(team, REDUCTIONS, (struct question){.root = 2, id, 2002, .group = 1001});
    REQUIRE(strcmp(corale_team_last_algorithm(team), "relay") == 0);
    corale_team_free(team);
}

/* The first word of an element is a sum, and the second the longest chain of calls that led to it. */
static void add_and_count(const void *left, void *right, size_t count, void *calls)
{
    const uint64_t *a = left;
    uint64_t *b = right;
    REQUIRE(count == 1);
    b[0] += a[0];
    b[1] = max_size(a[1], b[1]) + 1;
    ++*(int *)calls;
}

JOB_TEST(one_long_element_takes_a_logarithmic_number_of_op_calls, 16)
{
    static uint64_t element[64 * KIB];
    corale_team *team = member_team(self);
    for (size_t words = 2000; words <= COUNT_OF(element); words *= 30) {
        corale_type *type = NULL;
        int calls = 0;
        element[0] = (uint64_t)self->rank;
        element[1] = 0;
        REQUIRE_OK(corale_type_create(&(corale_field){CORALE_UINT64, words, 0, 1}, 1, (ptrdiff_t)(8 * words), &type));
        REQUIRE_OK(
            corale_allreduce(team, CORALE_IN_PLACE, element, 1, type, corale_user_op(add_and_count, &calls, true)));
        REQUIRE(element[0] == 15 * 16 / 2 && element[1] == 4 && calls <= 4);
        corale_type_free(type);
    }
    corale_team_free(team);
}

struct record {
    char name[200];
    uint64_t score;
    char notes[200];
};

static void keep_best_record(const void *left, void *right, size_t count, void *context __attribute__((unused)))
{
    const struct record *a = left;
    struct record *b = right;
    for (size_t i = 0; i < count; i++)
        if (a[i].score > b[i].score)
            b[i] = a[i];
}

JOB_TEST(an_op_may_assign_whole_structs_of_which_the_type_has_one_member, 3)
{
    static struct record records[50];
    corale_team *team = member_team(self);
    corale_type *type = NULL;
    REQUIRE_OK(corale_type_create(&(corale_field){CORALE_UINT64, 1, offsetof(struct record, score), 1}, 1,
                                  sizeof(struct record), &type));
    for (size_t count = 1; count <= COUNT_OF(records); count += 7) {
        for (size_t i = 0; i < count; i++)
            records[i] = (struct record){.name = "own", .score = i + (i + (size_t)self->rank) % 3};
        REQUIRE_OK(corale_allreduce(team, CORALE_IN_PLACE, records, count, type,
                                    corale_user_op(keep_best_record, NULL, true)));
        for (size_t i = 0; i < count; i++)
            REQUIRE(records[i].score == i + 2 && strcmp(records[i].name, "own") == 0);
    }
    corale_type_free(type);
    corale_team_free(team);
}

/* Each of `collectives` in every manner, with rings from none to full. Returns how many calls `algorithm` served. */
static int run_in_every_manner(struct member *self, const char *algorithm, unsigned collectives)
{
    static const char *const rings[] = {"0", "16K", "128K", NULL};
    static const enum arithmetic_id kinds[] = {INT_SUM, USER_MATRIX_PRODUCT, BF16_SUM};
    static const size_t cells[] = {2, 60, 1300, 5002};
    int served = 0;
    uint64_t seed = 0;
    REQUIRE_OK(corale_set("topology", "package:2 l3:3 core:3 pu:1"));
    REQUIRE_OK(corale_set("algorithm", algorithm));
    for (size_t ring = 0; ring < COUNT_OF(rings); ring++) {
        REQUIRE_OK(corale_set("ring", rings[ring]));
        corale_team *team = member_team(self);
        for (size_t i = 0; i < 2 * min_size(ring + 2, COUNT_OF(cells)) * CORALE_COLLECTIVES; i++) {
            corale_collective collective = (corale_collective)(i % CORALE_COLLECTIVES);
            size_t manner = i / CORALE_COLLECTIVES;
            if (!is_one_of(collective, collectives))
                continue;
            seed++;
            trial_run(team, &(struct question){collective, (int)(seed * 7 % (size_t)self->size),
                                               kinds[(ring + manner) % COUNT_OF(kinds)], cells[manner / 2], .group = 2,
                                               .in_place = manner % 2, .shared = seed % 3 == 0, .seed = seed});
            served += strcmp(corale_team_last_algorithm(team), algorithm) == 0;
        }
        corale_team_free(team);
    }
    return served;
}

enum { MANNERS = 26 };

/* The last group of an uneven call has one rank. */
JOB_TEST(trays_are_exact_with_the_long_blocks_that_follow_them, 33)
{
    REQUIRE(run_in_every_manner(self, "trays", (SCATTERS | ALLTOALLS) & UNEVEN) == 3 * MANNERS);
    REQUIRE(run_in_every_manner(self, "trays", (SCATTERS | ALLTOALLS) & EVEN) > MANNERS);
}

/* The last row of its tables is not full. */
JOB_TEST(a_grid_is_exact_wherever_its_table_fits_a_post, 19)
{
    REQUIRE(run_in_every_manner(self, "grid", ONLY(CORALE_ALLTOALL)) >= MANNERS / 2);
}

JOB_TEST(columns_are_exact_and_leave_very_uneven_blocks_to_slices, 21)
{
    REQUIRE(run_in_every_manner(self, "columns", ONLY(CORALE_REDUCE_SCATTER_BLOCK)) == MANNERS);
    int served = run_in_every_manner(self, "columns", ONLY(CORALE_REDUCE_SCATTER));
    REQUIRE(served >= MANNERS / 4 && served < MANNERS);
}

static void by_tiers(struct member *self)
{
    enum { BLOCKING_WITH_A_LARGE_RING = 8 };
    REQUIRE(run_in_every_manner(self, "spread", ONLY(CORALE_BCAST)) == BLOCKING_WITH_A_LARGE_RING);
    REQUIRE(run_in_every_manner(self, "butterfly", ONLY(CORALE_BARRIER) | ONLY(CORALE_ALLREDUCE)) == 2 * MANNERS);
    REQUIRE(run_in_every_manner(self, "slices", ONLY(CORALE_REDUCE)) == MANNERS);
    REQUIRE(run_in_every_manner(self, "lineup", ONLY(CORALE_GATHER) | ONLY(CORALE_ALLGATHER)) >= MANNERS / 2);
    int served = run_in_every_manner(self, "lineup", ONLY(CORALE_ALLGATHERV));
    REQUIRE(served >= MANNERS / 4 && served < MANNERS);
}

/* The top tier has three blocks, then two uneven ones; then ranks wrap round the machine. */
TEST(the_algorithms_that_go_by_tiers_are_exact_on_uneven_trees)
{
    assert_true(job_run(8, by_tiers, NULL) && job_run(14, by_tiers, NULL) && job_run(23, by_tiers, NULL));
}

JOB_TEST(the_root_of_a_bcast_may_pass_read_only_memory, 11)
{
    enum { COUNT = 50001, BYTES = COUNT * sizeof(uint64_t), ROOT = 7 };
    static const char *const algorithms[] = {"tree", "spread"};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        REQUIRE_OK(corale_set("algorithm", algorithms[i]));
        corale_team *team = member_team(self);
        uint64_t *data = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(data != MAP_FAILED);
        for (size_t at = 0; self->rank == ROOT && at < COUNT; at++)
            data[at] = scramble(i, at);
        REQUIRE(self->rank != ROOT || mprotect(data, BYTES, PROT_READ) == 0);
        REQUIRE_OK(corale_bcast(team, data, COUNT, CORALE_UINT64, ROOT));
        REQUIRE(strcmp(corale_team_last_algorithm(team), algorithms[i]) == 0);
        for (size_t at = 0; at < COUNT; at++)
            REQUIRE(data[at] == scramble(i, at));
        munmap(data, BYTES);
        corale_team_free(team);
    }
}

static void ripple(struct member *self)
{
    enum { WITH_BF16 = 8 };
    REQUIRE(run_in_every_manner(self, "ripple", SCANS) == 2 * (self->size > 3 ? MANNERS : MANNERS - WITH_BF16));
}

TEST(a_ripple_is_exact_and_takes_only_widened_16_bit_floats)
{
    assert_true(job_run(3, ripple, NULL) && job_run(11, ripple, NULL) && job_run(19, ripple, NULL));
}

/* Ranks wrap round the machine, so an op that does not commute would take another tree. */
JOB_TEST(a_built_in_op_commutes_whatever_its_field_says, 12)
{
    REQUIRE_OK(corale_set("topology", "package:2 core:2 pu:1"));
    corale_team *team = member_team(self);
    int64_t values[2000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = self->rank;
    corale_op sum = self->rank % 3 ? CORALE_SUM : (corale_op){.code = CORALE_OP_SUM};
    REQUIRE_OK(corale_allreduce(team, values, values, COUNT_OF(values), CORALE_INT64, sum));
    REQUIRE(values[0] == 66 && values[COUNT_OF(values) - 1] == 66);
    corale_team_free(team);
}

static void never_called(const void *left, void *right, size_t count, void *context)
{
    GIVE_UP("the op ran on %zu elements at %p and %p, with %p", count, left, right, context);
}

JOB_TEST(empty_calls_need_no_buffers, 3)
{
    corale_team *team = member_team(self);
    corale_type *empty = NULL;
    const size_t zeros[3] = {0};
    const ptrdiff_t offsets[3] = {0};
    const corale_type *types[3] = {NULL};
    REQUIRE_OK(corale_type_create(NULL, 0, 0, &empty));
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        corale_buffer none = {NULL, CORALE_INT32, 0, zeros, offsets, types};
        corale_buffer hollow = {
            NULL, empty, 7, (const size_t[]){7, 7, 7}, offsets, (const corale_type *[]){empty, empty, empty}};
        REQUIRE_OK(corale_run(team, &(corale_call){collective, none, none, CORALE_SUM, 1}));
        REQUIRE_OK(
            corale_run(team, &(corale_call){collective, hollow, hollow, corale_user_op(never_called, NULL, false), 1}));
    }
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, INT_SUM, 1});
    corale_type_free(empty);
    corale_team_free(team);
}

JOB_TEST(a_mapped_file_larger_than_the_ring_is_scattered_and_gathered, 3)
{
    enum { BLOCK = 300007, BLOCK_BYTES = BLOCK * sizeof(uint64_t), FILE_BYTES = 3 * BLOCK_BYTES };
    corale_team *team = member_team(self);
    uint64_t *block = must_allocate(BLOCK, sizeof *block);
    FILE *file = tmpfile();
    REQUIRE(file && ftruncate(fileno(file), FILE_BYTES) == 0);
    uint64_t *mapped = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    REQUIRE(mapped != MAP_FAILED);
    for (size_t i = 0; self->rank == 1 && i < (size_t)3 * BLOCK; i++)
        mapped[i] = scramble(0, i);
    REQUIRE(self->rank != 1 || mprotect(mapped, FILE_BYTES, PROT_READ) == 0);

    REQUIRE_OK(corale_scatter(team, mapped, block, BLOCK, CORALE_UINT64, 1));
    REQUIRE_OK(corale_gather(team, block, mapped, BLOCK, CORALE_UINT64, 2));
    for (size_t i = 0; i < BLOCK; i++)
        REQUIRE(block[i] == scramble(0, (size_t)self->rank * BLOCK + i));
    for (size_t i = 0; self->rank == 2 && i < (size_t)3 * BLOCK; i++)
        REQUIRE(mapped[i] == scramble(0, i));
    fclose(file);
    free(block);
    corale_team_free(team);
}

JOB_TEST(receivers_learn_an_unknown_root, 11)
{
    static const char *const radices[] = {"2", "3", "16"};
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT_OF(radices); i++) {
        REQUIRE_OK(corale_set("radix", radices[i]));
        corale_team *team = member_team(self);
        for (int round = 0; round < 4 * self->size; round++) {
            uint64_t data[3000] = {0};
            size_t count = any_magnitude(&random, COUNT_OF(data) - 1);
            int sender = round < self->size ? round : (int)below(&random, (size_t)self->size);
            int root = -1;
            for (size_t at = 0; self->rank == sender && at < count; at++)
                data[at] = scramble(random, at);
            REQUIRE_OK(corale_bcast_from_any(team, data, count, CORALE_UINT64, self->rank == sender, &root));
            REQUIRE(root == sender && data[count] == 0);
            for (size_t at = 0; at < count; at++)
                REQUIRE(data[at] == scramble(random, at));
        }
        corale_team_free(team);
    }
}

/* The sum depends on the order, so any dependence on timing or on the place in the vector shows. */
static void sum_with_cancellation(struct member *self)
{
    enum { LONGEST = 3000, ROUNDS = 10 };
    static const double terms[] = {1e16, 1, -1e16};
    static double send[LONGEST];
    static double recv[LONGEST];
    corale_team *team = member_team(self);
    uint64_t random = (uint64_t)self->rank;
    for (size_t i = 0; i < LONGEST; i++)
        send[i] = terms[self->rank % 3];
    for (int round = 0; round < 2 * ROUNDS; round++) {
        size_t count = round % 2 ? LONGEST : 1;
        sleep_ns(below(&random, 300 * MICROSECOND));
        REQUIRE_OK(corale_allreduce(team, send, recv, count, CORALE_DOUBLE, CORALE_SUM));
        uint64_t digest = hash_bytes(0, recv, count * sizeof *recv);
        uint64_t earlier = atomic_exchange(&self->notes[round % 2], digest);
        REQUIRE(earlier == 0 || earlier == digest);
    }
    corale_team_free(team);
}

TEST(a_rounded_sum_has_the_same_bits_on_every_rank_every_time)
{
    for (int size = 3; size <= 7; size++)
        assert_true(job_run(size, sum_with_cancellation, NULL));
}

/* Adding 1 to 2048 in fp16, or to 256 in bf16, changes nothing: only a wider sum keeps the eight ones. */
JOB_TEST(sixteen_bit_floats_are_summed_in_fp32, 9)
{
    static const struct {
        corale_basic basic;
        uint16_t large, one, sum;
    } cases[] = {{CORALE_BASIC_FP16, 0x6800, 0x3c00, 0x6804}, {CORALE_BASIC_BF16, 0x4380, 0x3f80, 0x4384}};
    static const char *const radices[] = {"2", "16"};
    static uint16_t data[20001];
    for (size_t i = 0; i < COUNT_OF(radices) * COUNT_OF(cases); i++) {
        REQUIRE_OK(corale_set("radix", radices[i / 2]));
        corale_team *team = member_team(self);
        for (size_t count = 1; count <= COUNT_OF(data); count += COUNT_OF(data) - 1) {
            for (size_t at = 0; at < count; at++)
                data[at] = at % 9 == (size_t)self->rank ? cases[i % 2].large : cases[i % 2].one;
            REQUIRE_OK(corale_allreduce(team, CORALE_IN_PLACE, data, count, corale_basic_type(cases[i % 2].basic),
                                        CORALE_SUM));
            for (size_t at = 0; at < count; at++)
                REQUIRE(data[at] == cases[i % 2].sum);
        }
        corale_team_free(team);
    }
}

SUITE(cmocka_unit_test(teams_of_1_to_64_are_exact_from_every_root), cmocka_unit_test(a_team_of_256_is_exact),
      cmocka_unit_test(sizes_round_each_power_of_two_are_exact),
      cmocka_unit_test(sixty_four_mib_and_a_remainder_are_exact),
      cmocka_unit_test(in_place_reductions_are_exact_over_one_to_five_segments),
      cmocka_unit_test(elements_larger_than_a_post_are_folded_in_rank_order),
      cmocka_unit_test(one_long_element_takes_a_logarithmic_number_of_op_calls),
      cmocka_unit_test(trays_are_exact_with_the_long_blocks_that_follow_them),
      cmocka_unit_test(a_grid_is_exact_wherever_its_table_fits_a_post),
      cmocka_unit_test(the_algorithms_that_go_by_tiers_are_exact_on_uneven_trees),
      cmocka_unit_test(the_root_of_a_bcast_may_pass_read_only_memory),
      cmocka_unit_test(an_op_may_assign_whole_structs_of_which_the_type_has_one_member),
      cmocka_unit_test(columns_are_exact_and_leave_very_uneven_blocks_to_slices),
      cmocka_unit_test(a_ripple_is_exact_and_takes_only_widened_16_bit_floats),
      cmocka_unit_test(a_built_in_op_commutes_whatever_its_field_says), cmocka_unit_test(empty_calls_need_no_buffers),
      cmocka_unit_test(a_mapped_file_larger_than_the_ring_is_scattered_and_gathered),
      cmocka_unit_test(receivers_learn_an_unknown_root),
      cmocka_unit_test(a_rounded_sum_has_the_same_bits_on_every_rank_every_time),
      cmocka_unit_test(sixteen_bit_floats_are_summed_in_fp32))
