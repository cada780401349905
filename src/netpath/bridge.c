#include "netpath/bridge.h"

#include "netpath/line.h"
#include "netpath/pipeline.h"

#include <stdlib.h>

enum { LANE_NUMBERS = WIRE_TAGS / WINDOW, WORD_BITS = 64, NUMBER_WORDS = LANE_NUMBERS / WORD_BITS };
enum { BLOCKING_LANE, QUEUED_LANE };

/* The bridge_state of a team. */
struct span {
    corale_team *node;
    struct map *map;
    struct tactics tactics;
    const struct wire *wire;
    MPI_Comm comm;
    MPI_Comm line;                        /* `comm`, if the span owns it */
    _Atomic uint64_t taken[NUMBER_WORDS]; /* the numbers of this rank's open lanes */
};

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << number % WORD_BITS;
}

static bool equip(struct lane *lane)
{
    const struct span *span = lane->team->bridge_state;
    lane->bridge_state = pipeline_create(span->map, &span->tactics, (struct channel){0});
    return lane->bridge_state != NULL;
}

static void connect(struct lane *lane, struct lane *local, int number)
{
    struct span *span = lane->team->bridge_state;
    struct pipeline *pipeline = lane->bridge_state;
    lane->local = local;
    pipeline->number = number;
    pipeline->convoy->channel = (struct channel){span->wire, span->comm, number * WINDOW};
    span->taken[number / WORD_BITS] |= bit_of(number);
}

/* Ranks close lanes at different times, so they look for a number that all have free. A rank that is not
 * `ready` has none. */
static corale_status agree_on_number(corale_team *team, bool ready, int *number)
{
    const struct span *span = team->bridge_state;
    uint64_t taken[NUMBER_WORDS];
    for (int word = 0; word < NUMBER_WORDS; word++)
        taken[word] = ready ? span->taken[word] : UINT64_MAX;
    corale_status status =
        corale_allreduce(team, CORALE_IN_PLACE, taken, NUMBER_WORDS, CORALE_UINT64, corale_builtin_op(CORALE_OP_BOR));
    for (*number = 0; status == CORALE_OK && *number < LANE_NUMBERS; ++*number)
        if (!(taken[*number / WORD_BITS] & bit_of(*number)))
            return CORALE_OK;
    return status != CORALE_OK
               ? status
               : FAIL(CORALE_ERR_RESOURCE, "some rank has no memory for another persistent request, or has %d already",
                      LANE_NUMBERS - 2);
}

static corale_status open_lane(corale_team *team, struct lane *lane)
{
    const struct span *span = team->bridge_state;
    struct lane *local = NULL;
    int number = 0;
    bool has_local = team_open_lane(span->node, &local) == CORALE_OK;
    corale_status status = agree_on_number(team, has_local && lane && equip(lane), &number);
    if (status == CORALE_OK && lane) {
        connect(lane, local, number);
        return CORALE_OK;
    }
    pipeline_free(lane ? lane->bridge_state : NULL);
    if (has_local)
        team_close_lane(local);
    return status;
}

static void close_lane(struct lane *lane)
{
    struct span *span = lane->team->bridge_state;
    struct pipeline *pipeline = lane->bridge_state;
    if (pipeline && pipeline->number > QUEUED_LANE) {
        span->taken[pipeline->number / WORD_BITS] &= ~bit_of(pipeline->number);
        team_close_lane(lane->local);
    }
    pipeline_free(pipeline);
}

static void close_span(corale_team *team)
{
    struct span *span = team->bridge_state;
    team_release(span->node); /* see comm_close */
    line_close(&span->line);
    map_free(span->map);
    free(span);
}

static const struct bridge bridge = {.choose = pipeline_choose,
                                     .open_lane = open_lane,
                                     .abandon = pipeline_abandon,
                                     .close_lane = close_lane,
                                     .close = close_span};

/* The local part. Even after a failure, a team that it leaves in *made has taken over `node`. */
static corale_status build(const struct comm *comm, const struct nodes *nodes, corale_team *node, corale_team **made)
{
    struct tactics tactics = tactics_from_settings();
    if (comm->host->has_no_fallback)
        tactics.leader_block = SIZE_MAX;
    node->manners.behind_leader = true;
    struct span *span = malloc(sizeof *span);
    corale_team *team = *made = span ? team_create_bare(comm->rank, comm->size, node->manners) : NULL;
    if (!team) {
        free(span);
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }
    *span = (struct span){.node = node,
                          .map = map_create(nodes->node_of, comm->size, nodes->count, comm->rank, tactics.leader_radix),
                          .tactics = tactics,
                          .wire = comm->host->wire,
                          .comm = comm->handle,
                          .line = MPI_COMM_NULL};
    team->bridge = &bridge;
    team->bridge_state = span;
    if (!span->map || !equip(team->blocking) || !equip(team->queued))
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    return comm->host->needs_line ? line_check() : CORALE_OK;
}

corale_status bridge_form(const struct comm *comm, const corale_host *host, const struct nodes *nodes,
                          corale_team *node, corale_team **team)
{
    corale_status status = form_vote(host, build(comm, nodes, node, team));
    struct span *span = *team ? (*team)->bridge_state : NULL;
    if (span && status == CORALE_OK && comm->host->needs_line) {
        status = form_vote(host, line_open(comm->handle, &span->line));
        span->comm = span->line;
    }
    if (!span || status != CORALE_OK) {
        corale_team_free(span ? *team : node);
        *team = NULL;
        return status;
    }
    connect((*team)->blocking, node->blocking, BLOCKING_LANE);
    connect((*team)->queued, node->queued, QUEUED_LANE);
    return CORALE_OK;
}
