/* The property test: random calls on random teams under random settings, against plain arithmetic.
 * Usage: random_calls [FIRST_SEED [SEEDS]] */
#include "support/mixture.h"
#include "support/suite.h"

#include <inttypes.h>
#include <stdio.h>

static struct seeds seeds = {1, 120};

static void run_seed(struct member *self)
{
    enum { MIXTURES = 16 };
    static const size_t scales[] = {256, 4096, 65536, 65536, 1200000};
    uint64_t seed = *(const uint64_t *)self->argument;
    uint64_t random = seed;
    char label[256];
    int used = snprintf(label, sizeof label, "random_calls %" PRIu64 " 1: ", seed);
    mixture_set(&random, label + used, sizeof label - (size_t)used);
    trials_label(label);
    doing("rank %d of %d; %s", self->rank, self->size, label);
    REQUIRE_OK(corale_set("timeout", "60"));
    if (one_in(&random, 3)) /* ranks need not agree on it */
        REQUIRE_OK(corale_set("string_moves", self->rank % 2 ? "yes" : "no"));
    struct seat seat = mixture_seat(seed, self->rank);
    self->claimed_seat = one_in(&random, 4) ? &seat : NULL;

    corale_team *team = member_team(self);
    for (int i = 0; i < MIXTURES; i++)
        mixture_run(team, &random, PICK(&random, scales) / (self->size > 5 ? (size_t)self->size / 2 : 1));
    corale_team_free(team);
}

TEST(random_calls_agree_with_arithmetic)
{
    static const int sizes[] = {1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 11, 17};
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++)
        assert_true(job_run(sizes[seed % COUNT_OF(sizes)], run_seed, &seed));
}

SEEDED_SUITE(seeds, cmocka_unit_test(random_calls_agree_with_arithmetic))
