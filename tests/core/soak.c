/* Mixed, checked collectives for a long time, in flat memory. Usage: soak [SEED [CALLS [RANKS]]] */
#include "support/mixture.h"
#include "support/suite.h"
#include "support/usage.h"

#include <inttypes.h>
#include <stdio.h>

enum { SLACK = 4 * MIB, LAPS = 10 };

static uint64_t seed = 1;
static uint64_t calls = 100000000;

/* Most calls reuse their buffers, or the checks would take far longer than the collectives. */
static uint64_t run_a_while(corale_team *team, uint64_t *random)
{
    enum { KINDS = 16, CALLS = 2000 };
    struct trial *trials[KINDS];
    for (size_t i = 0; i < KINDS; i++) {
        struct question question = question_random(random, corale_team_size(team), one_in(random, 16) ? 4096 : 64);
        trials[i] = trial_create(&question, corale_team_rank(team), corale_team_size(team));
    }
    for (size_t i = 0; i < CALLS; i++) {
        struct trial *trial = PICK(random, trials);
        trial_check(trial, corale_run(team, trial_load(trial)));
    }
    for (size_t i = 0; i < KINDS; i++)
        trial_free(trials[i]);
    corale_team *brief = NULL;
    REQUIRE_OK(team_duplicate(team, &brief));
    uint64_t checked = CALLS + mixture_run(brief, random, 4096);
    corale_team_free(brief);
    return checked + mixture_run(team, random, one_in(random, 100) ? (size_t)2 * MIB : (size_t)32 * KIB);
}

static void soak(struct member *self)
{
    uint64_t random = seed;
    uint64_t checked = 0;
    size_t first_lap = 0;
    REQUIRE_OK(corale_set("first_call", "4294000000")); /* the counters wrap within a million calls */
    corale_team *team = member_team(self);
    for (uint64_t lap = 1; lap <= LAPS; lap++) {
        while (checked < calls / LAPS * lap)
            checked += run_a_while(team, &random);
        size_t shared = usage_shared_bytes();
        size_t heap = usage_heap_bytes();
        first_lap = lap == 1 ? shared + heap : first_lap;
        if (self->rank == 0)
            printf("%11" PRIu64 " calls: %zu KiB shared, %zu KiB heap\n", checked, shared / KIB, heap / KIB);
        fflush(stdout);
        REQUIRE(shared + heap <= first_lap + SLACK);
    }
    corale_team_free(team);
}

int main(int argc, char **argv)
{
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : seed;
    calls = argc > 2 ? strtoull(argv[2], NULL, 10) : calls;
    return !job_run(argc > 3 ? (int)strtoul(argv[3], NULL, 10) : 2, soak, NULL);
}
