#include "protocol/scenes.h"

#include "core/team.h"
#include "protocol/races.h"
#include "support/mixture.h"
#include "support/random.h"
#include "support/require.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t scene;

/* Repeating a call lets a rank that only gives run ahead until its slots are full. */
static void play(corale_team *team)
{
    static const size_t scales[] = {64, 2000, 2000, 12000, 40000, 100000};
    uint64_t random = scene;
    team->spends = one_in(&random, 2);
    for (int i = 0; i < 4; i++) {
        size_t scale = PICK(&random, scales);
        struct question question = question_random(&random, team->size, scale);
        for (size_t repeats = one_in(&random, 3) ? 2 + 40000 / (scale + 2000) : 1; repeats > 0; repeats--) {
            question.seed++;
            trial_run(team, &question);
        }
    }
    if (one_in(&random, 2))
        mixture_burst(team, &random, PICK(&random, scales));
    int sender = (int)below(&random, (size_t)team->size);
    int value = team->rank;
    REQUIRE_OK(corale_bcast_from_any(team, &value, 1, CORALE_INT32, team->rank == sender, NULL));
    REQUIRE(value == sender);
}

void scenes_explore(uint64_t first_seed, uint64_t seeds)
{
    static const int sizes[] = {2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9, 2, 3, 3, 4, 5, 18};
    for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
        uint64_t random = seed;
        int size = sizes[seed % COUNT_OF(sizes)];
        struct seat seats[MOST_CHECKED_RANKS];
        char label[256];
        int used = snprintf(label, sizeof label, "interleavings %" PRIu64 " 1: ", seed);
        mixture_set(&random, label + used, sizeof label - (size_t)used);
        trials_label(label);
        doing("%d ranks; %s", size, label);
        for (int rank = 0; rank < size; rank++)
            seats[rank] = mixture_seat(seed, rank);
        scene = draw(&random);
        struct simulation simulation = {size, play, races_begin(size), scene | 1, .time_passes = one_in(&random, 3)};
        simulation.seats = one_in(&random, 4) ? seats : NULL;
        machine_run(&simulation);
    }
}
