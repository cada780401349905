#include "match.h"

static bool is_at(const struct timing *timing, double line_ns)
{
    return timing->outcome == OUTCOME_TIMED && !timing->moved && timing->line_ns >= line_ns &&
           timing->line_ns <= SAME_DISTANCE * line_ns;
}

static int count_at(const struct series *series, double line_ns)
{
    int count = 0;
    for (size_t i = 0; i < series->count; i++)
        count += is_at(&series->at[i], line_ns);
    return count;
}

/* The low end of the band that holds most set-ups, and then most rounds. */
static double common_latency(const struct series *series, size_t count)
{
    enum { SETUP_WEIGHT = 1 << 20 };
    double best = 0;
    long best_score = 0;
    for (const struct series *own = series; own < series + count; own++)
        for (size_t round = 0; round < own->count; round++) {
            long score = 0;
            for (size_t other = 0; other < count; other++) {
                int rounds = count_at(&series[other], own->at[round].line_ns);
                score += rounds ? SETUP_WEIGHT + rounds : 0;
            }
            if (score > best_score) {
                best_score = score;
                best = own->at[round].line_ns;
            }
        }
    return best;
}

static struct result result_at(const struct series *series, double line_ns)
{
    const struct timing *last = series->count ? &series->at[series->count - 1] : &(struct timing){0};
    struct result result = {*last, last->outcome == OUTCOME_TIMED ? count_at(series, line_ns) : 0, 0};
    for (size_t i = 0; i < series->count && result.rounds; i++) {
        const struct timing *timing = &series->at[i];
        int faster = 0;
        for (size_t j = 0; j < series->count; j++)
            faster += is_at(&series->at[j], line_ns) && (series->at[j].median_ns < timing->median_ns ||
                                                         (series->at[j].median_ns == timing->median_ns && j < i));
        if (is_at(timing, line_ns) && faster == result.rounds / 2)
            result.timing = *timing;
    }
    return result;
}

bool match_series(const struct series *series, size_t count, struct result *results)
{
    double line_ns = common_latency(series, count);
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        results[i] = result_at(&series[i], line_ns);
        complete &= results[i].rounds || results[i].timing.outcome != OUTCOME_TIMED;
        if (i && results[0].rounds && results[i].rounds)
            results[i].ratio = results[0].timing.median_ns / results[i].timing.median_ns;
    }
    return complete;
}
