/* Usage: interleavings [FIRST_SEED [SEEDS]] */
#include "protocol/scenes.h"
#include "support/suite.h"

static struct seeds seeds = {1, 1000};

static void explore(struct member *self __attribute__((unused)))
{
    scenes_explore(seeds.first, seeds.count);
}

TEST(no_schedule_gives_a_race_a_deadlock_or_a_wrong_result)
{
    assert_true(job_run(1, explore, NULL));
}

SEEDED_SUITE(seeds, cmocka_unit_test(no_schedule_gives_a_race_a_deadlock_or_a_wrong_result))
