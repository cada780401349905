/* Ranks as threads under ThreadSanitizer, in every form of call.
 * Usage: threads [FIRST_SEED [SEEDS]] */
#include "protocol/mutation.h"
#include "support/mixture.h"
#include "support/suite.h"

#include <inttypes.h>
#include <stdio.h>

enum mutation mutation;

static struct seeds seeds = {1, 30};
static char label[256];

const char *__tsan_default_options(void)
{
    return "halt_on_error=1 atexit_sleep_ms=0";
}

static void run_mixtures(struct member *self)
{
    uint64_t random = *(const uint64_t *)self->argument;
    trials_label(label);
    for (int round = 0; round < 2; round++) {
        corale_team *team = member_team(self);
        for (int i = 0; i < 4; i++)
            mixture_run(team, &random, i % 2 ? 40000 : 1000);
        corale_team_free(team);
    }
}

static void run_seeds(struct member *self __attribute__((unused)))
{
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        uint64_t random = seed;
        int used = snprintf(label, sizeof label, "threads %" PRIu64 " 1: ", seed);
        mixture_set(&random, label + used, sizeof label - (size_t)used);
        job_run_threads(2 + (int)(seed % 4), run_mixtures, &random);
    }
}

TEST(thread_sanitizer_finds_no_race)
{
    mutation = UNHARMED;
    assert_true(job_run(1, run_seeds, NULL));
}

/* Nothing but the protocol orders these two ranks. */
static void broadcast_in_a_row(struct member *self)
{
    corale_team *team = member_team(self);
    for (int64_t call = 0; call < 100; call++) {
        int64_t value = self->rank ? -1 : call;
        REQUIRE_OK(corale_bcast(team, &value, 1, CORALE_INT64, 0));
        REQUIRE(value == call);
    }
    corale_team_free(team);
}

static void run_broadcasts(struct member *self __attribute__((unused)))
{
    job_run_threads(2, broadcast_in_a_row, NULL);
}

TEST(thread_sanitizer_finds_either_weakened_release)
{
    for (mutation = WEAK_POST; mutation <= WEAK_RELEASE; mutation++)
        assert_true(job_fails_saying(run_broadcasts, "ThreadSanitizer: data race"));
}

SEEDED_SUITE(seeds, cmocka_unit_test(thread_sanitizer_finds_no_race),
             cmocka_unit_test(thread_sanitizer_finds_either_weakened_release))
