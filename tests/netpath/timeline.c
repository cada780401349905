/* Records one allreduce, and prints "segment stage start_ms end_ms" for each stage of each segment on rank 0. */
#include "netpath/leaders/stage.h"

#include <corale_mpi.h>

#include <stdio.h>

enum { BYTES = 6 * MIB, MOST_SEGMENTS = 256, REHEARSALS = 5 };

static uint64_t entered[MOST_SEGMENTS][STAGE_DONE + 1]; /* 0: never */

static void note(size_t segment, enum stage stage)
{
    if (segment < MOST_SEGMENTS && !entered[segment][stage])
        entered[segment][stage] = clock_ns(CLOCK_MONOTONIC);
}

static double milliseconds(uint64_t time)
{
    return (double)(time - entered[0][STAGE_NODE_IN]) / (double)MILLISECOND;
}

static void print_segment(int segment)
{
    const uint64_t *times = entered[segment];
    for (int stage = STAGE_NODE_IN, next = stage + 1; next <= STAGE_DONE; next++)
        if (times[next]) {
            printf("%d %d %.4f %.4f\n", segment, stage, milliseconds(times[stage]), milliseconds(times[next]));
            stage = next;
        }
}

int main(void)
{
    static double data[BYTES / sizeof(double)];
    corale_team *team = NULL;
    MPI_Init(NULL, NULL);
    corale_status status = corale_team_from_mpi(MPI_COMM_WORLD, &team);
    for (int round = 0; round <= REHEARSALS && status == CORALE_OK; round++) {
        status = corale_barrier(team);
        stage_observer = round == REHEARSALS ? note : NULL;
        if (status == CORALE_OK)
            status = corale_allreduce(team, CORALE_IN_PLACE, data, COUNT_OF(data), CORALE_DOUBLE, CORALE_SUM);
    }
    if (status != CORALE_OK) {
        fprintf(stderr, "timeline: %s\n", corale_error());
        return 1;
    }
    for (int segment = 0; corale_team_rank(team) == 0 && segment < MOST_SEGMENTS; segment++)
        print_segment(segment);
    corale_team_free(team);
    return MPI_Finalize();
}
