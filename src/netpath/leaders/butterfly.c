/* Recursive exchange in mixed radix. On each level, the cores whose numbers differ only in one digit meet.
 *
 *   doubling   they swap all that they hold: the fewest rounds.
 *   halving    each folds one part of what they hold, and the levels then run backwards to spread the parts:
 *              a reduce-scatter and an allgather, with the fewest bytes. In a bcast, which needs all nodes to be
 *              cores, the one member that has anything hands out the parts.
 *
 * A node that is no core hands its data to the node before it, and gets the result back. The lowest digit
 * goes first, so every fold joins neighbouring runs of nodes, in order. */
#include "netpath/leaders/round.h"

/* The cores that meet on one level: `count` of them from `first`, `stride` apart. */
struct meeting {
    int first, stride, count;
    int own;
    struct range held; /* what they still share, in a halving */
};

static int extras(const struct trip *trip)
{
    return trip->map->nodes - trip->map->butterfly.cores;
}

static int node_of_core(const struct trip *trip, int core)
{
    return core + (core < extras(trip) ? core : extras(trip));
}

static int node_of_member(const struct trip *trip, const struct meeting *meeting, int member)
{
    return node_of_core(trip, meeting->first + member * meeting->stride);
}

static struct range part_of(const struct trip *trip, const struct meeting *meeting, int member)
{
    return trip_part(trip, meeting->held, member, meeting->count);
}

/* What a member has gathered on the levels below. */
static struct range holding_of(const struct trip *trip, const struct meeting *meeting, int member)
{
    int core = (meeting->first / meeting->stride + member) * meeting->stride;
    return trip_range(trip, (struct run){node_of_core(trip, core), node_of_core(trip, core + meeting->stride)});
}

static struct meeting meeting_on(const struct trip *trip, int core, int level)
{
    struct meeting meeting = {.stride = 1, .count = 1, .held = {0, trip->length}};
    for (int below = 0; below <= level; below++) {
        meeting.held = part_of(trip, &meeting, meeting.own);
        meeting.stride *= meeting.count;
        meeting.count = trip->map->butterfly.factors[below];
        meeting.own = core / meeting.stride % meeting.count;
    }
    meeting.first = core - meeting.own * meeting.stride;
    return meeting;
}

/* Whether one member's message is of use to another. */
static bool has_news(const struct trip *trip, const struct meeting *meeting, const struct round *round, int from,
                     int to)
{
    if (trip->route->collective != CORALE_BCAST)
        return from != to;
    int root = trip->map->node_of[trip->route->root];
    int span = meeting->stride * meeting->count;
    int holder = root / span == meeting->first / span ? root % span / meeting->stride : -1;
    return from != to && (round->spreading ? to != holder : from == holder);
}

/* Each member sends to its successor first, so that they do not all begin with the same one. */
static void meet(const struct trip *trip, const struct meeting *meeting, struct round *round)
{
    bool halving = trip->route->pattern == PATTERN_HALVING;
    bool scattering = halving && !round->spreading;
    struct range (*share_of)(const struct trip *, const struct meeting *, int) = halving ? part_of : holding_of;
    round->own = meeting->own;
    for (int member = 0; member < meeting->count; member++)
        if (has_news(trip, meeting, round, member, meeting->own))
            round_add(round, round->spreading ? LEG_STORE : trip_intake(trip), node_of_member(trip, meeting, member),
                      share_of(trip, meeting, scattering ? meeting->own : member));
    for (int distance = 1; distance < meeting->count; distance++) {
        int member = (meeting->own + distance) % meeting->count;
        if (has_news(trip, meeting, round, meeting->own, member))
            round_add(round, LEG_SEND, node_of_member(trip, meeting, member),
                      share_of(trip, meeting, scattering ? member : meeting->own));
    }
}

/* The first and the last round, between a core and its extra node. */
static void pair_up(const struct trip *trip, struct round *round)
{
    int node = trip->map->node;
    bool is_extra = node % 2;
    round->own = 0;
    if (round->last)
        round_add(round, is_extra ? LEG_STORE : LEG_SEND, node ^ 1, trip_buffer(trip));
    else
        round_add(round, is_extra ? LEG_SEND : trip_intake(trip), node ^ 1,
                  trip_range(trip, (struct run){node | 1, (node | 1) + 1}));
}

void butterfly_round(const struct trip *trip, int index, struct round *round)
{
    int node = trip->map->node;
    int levels = trip->map->butterfly.levels;
    int meetings = trip->route->pattern == PATTERN_HALVING ? 2 * levels : levels;
    bool paired = node < 2 * extras(trip);
    round->spreading = index > levels;
    round->last = index > meetings;
    if (index == 0 || round->last) {
        if (paired)
            pair_up(trip, round);
    } else if (!paired || node % 2 == 0) {
        int core = paired ? node / 2 : node - extras(trip);
        struct meeting meeting = meeting_on(trip, core, round->spreading ? meetings - index : index - 1);
        meet(trip, &meeting, round);
    }
}
