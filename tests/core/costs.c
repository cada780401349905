/* Measures what a late rank costs those who wait, and what a team costs to form and to keep. Run it on an idle
 * machine. */
#include "support/suite.h"
#include "support/trial.h"
#include "support/usage.h"

#include <stdio.h>

static void note_most(struct member *self, int note, uint64_t value)
{
    uint64_t most = self->notes[note];
    while (value > most && !atomic_compare_exchange_weak(&self->notes[note], &most, value)) {
    }
}

static void wait_for_a_late_rank(struct member *self)
{
    enum { ARRIVED_AT, CPU, DELAY, ROUNDS = 3 };
    corale_team *team = member_team(self);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        if (self->rank == self->size - 1) {
            sleep_ns(SECOND);
            self->notes[ARRIVED_AT] = clock_ns(CLOCK_MONOTONIC);
        }
        REQUIRE_OK(corale_barrier(team));
        note_most(self, DELAY, clock_ns(CLOCK_MONOTONIC) - self->notes[ARRIVED_AT]);
        note_most(self, CPU, clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu);
        member_meet(self);
    }
    if (self->rank == 0)
        printf("%3d ranks, one a second late: at most %.1f ms of CPU per rank; all left within %.0f us\n", self->size,
               (double)self->notes[CPU] / MILLISECOND, (double)self->notes[DELAY] / MICROSECOND);
    corale_team_free(team);
}

static corale_team *form_timed(struct member *self, int note)
{
    member_meet(self);
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    corale_team *team = member_team(self);
    note_most(self, note, clock_ns(CLOCK_MONOTONIC) - start);
    member_meet(self);
    return team;
}

static void form_teams(struct member *self)
{
    enum { FIRST, LATER, SHARED, HEAP, PAGE_TABLES };
    size_t heap = usage_heap_bytes();
    size_t page_tables = usage_status_bytes("VmPTE");
    corale_team *team = form_timed(self, FIRST);
    corale_team_free(form_timed(self, LATER));
    trial_run(team, &(struct question){CORALE_ALLREDUCE, 0, LONG_XOR, 4096});
    trial_run(team, &(struct question){CORALE_ALLTOALL, 0, LONG_XOR, 1});
    note_most(self, SHARED, usage_shared_bytes() / KIB);
    note_most(self, HEAP, (usage_heap_bytes() - heap) / KIB);
    note_most(self, PAGE_TABLES, (usage_status_bytes("VmPTE") - page_tables) / KIB);
    member_meet(self);
    if (self->rank == 0)
        printf("%3d ranks: first team %.1f ms, next %.1f ms; per rank %d KiB shared, %d KiB heap, %d KiB page tables\n",
               self->size, (double)self->notes[FIRST] / MILLISECOND, (double)self->notes[LATER] / MILLISECOND,
               (int)self->notes[SHARED], (int)self->notes[HEAP], (int)self->notes[PAGE_TABLES]);
    corale_team_free(team);
}

int main(void)
{
    return !(job_run(2, wait_for_a_late_rank, NULL) && job_run(8, wait_for_a_late_rank, NULL) &&
             job_run(16, form_teams, NULL) && job_run(64, form_teams, NULL) && job_run(256, form_teams, NULL));
}
