#include "support/mixture.h"

#include "support/random.h"
#include "support/require.h"

#include <corale_lab.h>

#include <stdio.h>
#include <string.h>

enum { MOST_AT_ONCE = 4, LONGEST_BURST = 30 };
enum form { BLOCKING, STARTED, PERSISTENT };

struct flight {
    enum form form;
    struct trial *trial;
    corale_request *request;
};

static void launch(corale_team *team, struct flight *flight, const struct question *question)
{
    if (flight->form == BLOCKING) {
        trial_run(team, question);
        return;
    }
    flight->trial = trial_create(question, corale_team_rank(team), corale_team_size(team));
    const corale_call *call = trial_load(flight->trial);
    REQUIRE_OK((flight->form == STARTED ? corale_start : corale_prepare)(team, call, &flight->request));
}

static void land(struct flight *flight, bool test_first)
{
    bool complete = false;
    corale_status status = test_first ? corale_test(flight->request, &complete) : CORALE_OK;
    trial_check(flight->trial, complete ? status : corale_wait(flight->request));
}

static void discard(struct flight *flight)
{
    corale_request_free(flight->request);
    trial_free(flight->trial);
}

size_t mixture_burst(corale_team *team, uint64_t *random, size_t most_bytes)
{
    enum { SHORT_BYTES = 4000 };
    struct flight flights[LONGEST_BURST];
    struct question question = {0};
    int size = corale_team_size(team);
    size_t count = 1 + below(random, LONGEST_BURST);
    size_t landed = 0;
    uint64_t own = scramble(draw(random), (uint64_t)corale_team_rank(team));
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || one_in(random, 4))
            question =
                question_random(random, size, one_in(random, 4) ? most_bytes : min_size(most_bytes, SHORT_BYTES));
        question.root = (question.root + (int)below(random, 2)) % size;
        question.seed++;
        flights[i].form = STARTED;
        launch(team, &flights[i], &question);
        if (one_in(&own, 4))
            land(&flights[landed++], false);
    }
    for (size_t i = count; i > landed; i--)
        land(&flights[i - 1], false);
    for (size_t i = 0; i < count; i++)
        discard(&flights[i]);
    return count;
}

static size_t mix_forms(corale_team *team, uint64_t *random, size_t most_bytes)
{
    static const enum form forms[] = {BLOCKING, BLOCKING, BLOCKING, STARTED, STARTED, PERSISTENT};
    struct flight flights[MOST_AT_ONCE] = {0};
    size_t count = 1 + below(random, MOST_AT_ONCE);
    size_t checked = count;
    uint64_t own = scramble(draw(random), (uint64_t)corale_team_rank(team));
    for (size_t i = 0; i < count; i++) {
        struct question question = question_random(random, corale_team_size(team), most_bytes);
        flights[i].form = PICK(random, forms);
        launch(team, &flights[i], &question);
    }
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0, first = below(&own, count); i < count; i++) {
            struct flight *flight = &flights[(first + i) % count];
            if (flight->form != PERSISTENT)
                continue;
            trial_load(flight->trial);
            REQUIRE_OK(corale_restart(flight->request));
            checked += (size_t)round;
        }
        for (size_t i = 0, first = below(&own, count); i < count; i++) {
            struct flight *flight = &flights[(first + i) % count];
            if (flight->form == PERSISTENT || (flight->form == STARTED && round == 0))
                land(flight, one_in(&own, 2));
        }
    }
    for (size_t i = 0; i < count; i++)
        if (flights[i].form != BLOCKING)
            discard(&flights[i]);
    return checked;
}

size_t mixture_run(corale_team *team, uint64_t *random, size_t most_bytes)
{
    return (one_in(random, 10) ? mixture_burst : mix_forms)(team, random, most_bytes);
}

/* One of the names that the engine offers for some collective, or none. */
static const char *any_algorithm(uint64_t *random)
{
    corale_collective collective = (corale_collective)below(random, CORALE_COLLECTIVES);
    size_t count = 1;
    while (corale_algorithm_name(collective, (int)count))
        count++;
    return one_in(random, 4) ? "" : corale_algorithm_name(collective, (int)below(random, count));
}

void mixture_set(uint64_t *random, char *text, size_t room)
{
    static const char *const radices[] = {"", "2", "2", "3", "5", "64"};
    static const char *const rings[] = {"", "", "0", "8K", "16K", "64K", "1M"};
    /* With little memory, lanes get small rings or none, and borrow larger ones. */
    static const char *const memories[] = {"", "", "", "6M", "2M", "1M"};
    static const char *const answers[] = {"yes", "yes", "no"};
    /* Ranks wrap round a machine with too few cores, which makes groups uneven and out of rank order. */
    static const char *const machines[] = {"core:64 pu:1", "package:2 l3:2 core:2 pu:1", "package:2 core:1 pu:1",
                                           "package:2 numa:2 l3:3 core:3 pu:1", "l3:3 core:5 pu:1"};
    /* Shortly before a lane renews its counters, before they change sign, and before they wrap. */
    static const char *const first_calls[] = {"", "0", "268435450", "2147483640", "4294967290"};
    const struct {
        const char *name;
        const char *const *values;
        size_t count;
    } settings[] = {{"radix", radices, COUNT_OF(radices)},
                    {"fan_out", radices, COUNT_OF(radices)},
                    {"ring", rings, COUNT_OF(rings)},
                    {"memory", memories, COUNT_OF(memories)},
                    {"crowded", answers, COUNT_OF(answers)},
                    {"string_moves", answers + 1, 2},
                    {"topology", machines, COUNT_OF(machines)},
                    {"first_call", first_calls, COUNT_OF(first_calls)},
                    {"algorithm", &(const char *){any_algorithm(random)}, 1}};
    *text = '\0';
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = settings[i].values[below(random, settings[i].count)];
        REQUIRE_OK(corale_set(settings[i].name, value));
        snprintf(text + strlen(text), room - strlen(text), "%s='%s' ", settings[i].name, value);
    }
}

struct seat mixture_seat(uint64_t seed, int rank)
{
    uint64_t random = scramble(seed, (uint64_t)rank);
    size_t bound_levels = one_in(&random, 4) ? below(&random, LEVELS) : LEVELS;
    struct seat seat;
    int32_t object = 0;
    for (size_t level = 0; level < LEVELS; level++) {
        object = 2 * object + (int32_t)below(&random, 2);
        seat.in[level] = level < bound_levels ? object : -1;
    }
    return seat;
}
