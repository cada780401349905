#include "netpath/leaders/convoy.h"

#include "netpath/leaders/stage.h"
#include "shmem/error.h"

#include <stdlib.h>

void (*stage_observer)(size_t segment, enum stage stage);

struct convoy *convoy_create(const struct map *map, struct channel channel)
{
    size_t legs = (size_t)map->most_legs;
    struct convoy *convoy = calloc(1, sizeof *convoy + WINDOW * legs * (sizeof(struct leg) + sizeof(MPI_Request)) +
                                          (2 * legs + 1) * sizeof(int) + (size_t)map->nodes);
    if (!convoy)
        return NULL;
    struct leg *all_legs = (struct leg *)(convoy + 1);
    convoy->map = map;
    convoy->channel = channel;
    convoy->requests = (MPI_Request *)(all_legs + WINDOW * legs);
    convoy->family.ranks = (int *)(convoy->requests + WINDOW * legs);
    convoy->family.bounds = convoy->family.ranks + legs;
    convoy->unconfirmed = (uint8_t *)(convoy->family.bounds + legs + 1);
    for (size_t i = 0; i < WINDOW; i++)
        convoy->berths[i].round.legs = all_legs + i * legs;
    for (size_t i = 0; i < WINDOW * legs; i++)
        convoy->requests[i] = MPI_REQUEST_NULL;
    return convoy;
}

void convoy_free(struct convoy *convoy)
{
    for (int i = 0; convoy && i < WINDOW; i++)
        scratch_free(&convoy->berths[i].operands);
    free(convoy);
}

void convoy_begin(struct convoy *convoy, const struct route *route, fold_function *fold, const void *fold_context)
{
    convoy->route = route;
    convoy->fold = fold;
    convoy->fold_context = fold_context;
    convoy->used_berths = (int)min_size(route_segments(route), WINDOW);
    if (route->pattern == PATTERN_TREE)
        tree_family(route->tree, convoy->map->node_of[route->root], &convoy->family);
}

void convoy_end(struct convoy *convoy)
{
    for (int i = 0; i < convoy->used_berths; i++)
        scratch_shelve(&convoy->berths[i].operands);
}

void convoy_abandon(struct convoy *convoy)
{
    int legs = convoy->map->most_legs;
    for (int i = 0; i < WINDOW * legs; i++) {
        struct berth *berth = &convoy->berths[i / legs];
        if (convoy->requests[i] == MPI_REQUEST_NULL)
            continue;
        convoy->channel.wire->drop(&convoy->requests[i], berth->round.legs[i % legs].kind != LEG_SEND);
        berth->operands = (struct scratch){0};
    }
}

static size_t bytes_of(const struct leg *leg)
{
    return leg->range.end - leg->range.start;
}

static int rank_of(const struct convoy *convoy, int node)
{
    return map_leader(convoy->map, node, convoy->route->root);
}

static COLD void fail_in_mpi(struct convoy *convoy, int code, const struct leg *leg)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    int rank = rank_of(convoy, convoy->map->node);
    PMPI_Error_string(code, text, &length);
    convoy->status = !leg ? FAIL(CORALE_ERR_HOST, "rank %d could not reach the other nodes: %s", rank, text)
                          : FAIL(CORALE_ERR_HOST, "rank %d could not %s rank %d: %s", rank,
                                 leg->kind == LEG_SEND ? "send to" : "receive from", rank_of(convoy, leg->node), text);
}

static COLD void fail_for_memory(struct convoy *convoy)
{
    convoy->status = FAIL(CORALE_ERR_RESOURCE, "rank %d has no memory for the operands of other nodes",
                          rank_of(convoy, convoy->map->node));
}

/* A round's operands are its first legs. */
static int operands_in(const struct round *round)
{
    int count = 0;
    while (count < round->count && round->legs[count].kind == LEG_FOLD)
        count++;
    return count;
}

static size_t operand_offset(const struct round *round, int index)
{
    return (size_t)index * round_up(bytes_of(round->legs), LINE);
}

/* A leader that only sends could run ahead without limit, and the receiver's MPI would store all that it sent. So one
 * message in a MiB, or in 256, waits for its receiver. */
static bool needs_confirming(struct convoy *convoy, const struct leg *leg)
{
    enum { UNIT = 4 * KIB };
    if (!is_one_of(convoy->route->collective, ONE_WAY))
        return false;
    size_t units = convoy->unconfirmed[leg->node] + divide_up(bytes_of(leg), UNIT);
    convoy->unconfirmed[leg->node] = (uint8_t)(units > UINT8_MAX ? 0 : units);
    return units > UINT8_MAX;
}

static void post_round(struct convoy *convoy, struct berth *berth)
{
    const struct channel *channel = &convoy->channel;
    const struct round *round = &berth->round;
    int number = (int)(berth - convoy->berths);
    if (!scratch_fit(&berth->operands, operand_offset(round, operands_in(round))))
        fail_for_memory(convoy);
    for (int i = 0; i < round->count && convoy->status == CORALE_OK; i++) {
        const struct leg *leg = &round->legs[i];
        MPI_Request *request = &convoy->requests[number * convoy->map->most_legs + i];
        char *data =
            leg->kind == LEG_FOLD ? berth->operands.data + operand_offset(round, i) : berth->buffer + leg->range.start;
        int bytes = (int)bytes_of(leg);
        int rank = rank_of(convoy, leg->node);
        int tag = channel->first_tag + number;
        int code = leg->kind == LEG_SEND ? channel->wire->send(data, bytes, needs_confirming(convoy, leg), rank, tag,
                                                               channel->comm, request)
                                         : channel->wire->receive(data, bytes, rank, tag, channel->comm, request);
        berth->pending++;
        berth->receiving += leg->kind != LEG_SEND;
        if (code != MPI_SUCCESS) {
            *request = MPI_REQUEST_NULL;
            fail_in_mpi(convoy, code, leg);
        }
    }
}

/* Posts the next round that has legs, or frees the berth. */
static void next_round(struct convoy *convoy, struct berth *berth)
{
    static void (*const plans[PATTERNS])(const struct trip *, int, struct round *) = {
        [PATTERN_DOUBLING] = butterfly_round, [PATTERN_HALVING] = butterfly_round, [PATTERN_TREE] = tree_round,
        [PATTERN_TWIN] = tree_round,          [PATTERN_RING] = circuit_round,
    };
    struct round *round = &berth->round;
    for (round->count = 0; round->count == 0 && !round->last; berth->round_index++)
        plans[convoy->route->pattern](&berth->trip, berth->round_index, round);
    if (round->count) {
        stage_enter(berth->trip.segment, round->spreading ? STAGE_LEADERS_OUT : STAGE_LEADERS_IN);
        post_round(convoy, berth);
    } else {
        stage_enter(berth->trip.segment, STAGE_WAITING);
        berth->busy = false;
        convoy->busy_berths--;
    }
}

void convoy_launch(struct convoy *convoy, size_t segment, char *buffer)
{
    struct berth *berth = &convoy->berths[segment % WINDOW];
    berth->busy = true;
    berth->round_index = 0;
    berth->round.last = false;
    berth->buffer = buffer;
    berth->trip = convoy_trip(convoy, segment);
    convoy->busy_berths++;
    next_round(convoy, berth);
}

static bool fold_operands(const struct convoy *convoy, const struct berth *berth)
{
    const struct round *round = &berth->round;
    int operands = operands_in(round);
    if (operands == 0)
        return true;
    const char *sources[operands + 1];
    char *own = berth->buffer + round->legs->range.start;
    for (int i = 0; i <= operands; i++)
        sources[i] = i == round->own ? own : berth->operands.data + operand_offset(round, i - (i > round->own));
    return convoy->fold(convoy->fold_context, own, sources, operands + 1, bytes_of(round->legs));
}

/* MPI reports a message that is too long, but not one that is too short. */
static void check_arrival(struct convoy *convoy, const struct leg *leg, const struct arrival *arrival)
{
    int bytes = 0;
    if (arrival->error != MPI_SUCCESS)
        fail_in_mpi(convoy, arrival->error, leg);
    else if (leg->kind != LEG_SEND && PMPI_Get_count(&arrival->status, MPI_BYTE, &bytes) == MPI_SUCCESS &&
             (size_t)bytes != bytes_of(leg))
        convoy->status =
            FAIL(CORALE_ERR_MISMATCH, "rank %d expected %zu bytes from rank %d, but got %d: their calls differ",
                 rank_of(convoy, convoy->map->node), bytes_of(leg), rank_of(convoy, leg->node), bytes);
}

static void take_arrival(struct convoy *convoy, const struct arrival *arrival)
{
    struct berth *berth = &convoy->berths[arrival->index / convoy->map->most_legs];
    const struct leg *leg = &berth->round.legs[arrival->index % convoy->map->most_legs];
    check_arrival(convoy, leg, arrival);
    if (convoy->status != CORALE_OK)
        return;
    berth->receiving -= leg->kind != LEG_SEND;
    if (--berth->pending > 0)
        return;
    if (fold_operands(convoy, berth))
        next_round(convoy, berth);
    else
        fail_for_memory(convoy);
}

bool convoy_advance(struct convoy *convoy)
{
    if (convoy_is_idle(convoy) || convoy->status != CORALE_OK)
        return false;
    int count = convoy->used_berths * convoy->map->most_legs;
    struct arrival arrivals[count];
    int arrived = 0;
    int code = convoy->channel.wire->collect(convoy->requests, count, arrivals, &arrived);
    if (code != MPI_SUCCESS)
        fail_in_mpi(convoy, code, NULL);
    for (int i = 0; i < arrived && convoy->status == CORALE_OK; i++)
        take_arrival(convoy, &arrivals[i]);
    return arrived > 0 && convoy->status == CORALE_OK;
}
