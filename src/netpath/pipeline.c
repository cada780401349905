/* The node's stages of all segments share one lane, so every rank takes them in one order: segments flow in
 * until WINDOW of them are under way, and then one flows out for each that flows in. The leaders' messages
 * advance in between, and during every wait. Nothing deadlocks, since a segment never waits for a later one. */
#include "netpath/pipeline.h"

#include "core/drive.h"
#include "core/verbs.h"
#include "netpath/flow.h"
#include "netpath/leaders/stage.h"

#include <stdlib.h>

struct pipeline *pipeline_create(const struct map *map, const struct tactics *tactics, struct channel channel)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline || !(pipeline->convoy = convoy_create(map, channel))) {
        free(pipeline);
        return NULL;
    }
    pipeline->tactics = tactics;
    return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    flow_free(pipeline);
    convoy_free(pipeline->convoy);
    free(pipeline);
}

void pipeline_abandon(struct lane *lane)
{
    struct pipeline *pipeline = lane->bridge_state;
    convoy_abandon(pipeline->convoy);
    for (size_t i = 0; i < WINDOW; i++)
        if (!convoy_has_room(pipeline->convoy, i))
            pipeline->stalls[i] = (struct stall){0}; /* MPI may still use it */
}

static bool choose_route(const struct pipeline *pipeline, const struct call *call, struct route *route)
{
    bool barrier = call->collective == CORALE_BARRIER;
    *route = (struct route){.collective = barrier ? CORALE_ALLREDUCE : call->collective,
                            .root = call->root,
                            .bytes = barrier ? sizeof pipeline->token : call->bytes,
                            .element = call->reducer.element,
                            .commutative = !is_one_of(call->collective, REDUCTIONS) || call->reducer.op.commutative};
    return route_choose(route, pipeline->convoy->map, pipeline->tactics);
}

static bool fold_operands(const void *reducer, void *to, const char *const *sources, int count, size_t bytes)
{
    return reducer_fold(reducer, to, sources, count, bytes);
}

static struct reducer reducer_of(const struct call *call)
{
    const struct kernels *kernels = call->lane->team->kernels;
    if (call->collective != CORALE_BARRIER)
        return call->reducer;
    return (struct reducer){.combine = kernels->combine[CORALE_BASIC_UINT8][CORALE_OP_BOR],
                            .element = 1,
                            .type = CORALE_BYTE,
                            .kernels = kernels,
                            .op = corale_builtin_op(CORALE_OP_BOR)};
}

static void begin(struct call *call)
{
    struct pipeline *pipeline = pipeline_of(call);
    const struct map *map = pipeline->convoy->map;
    int leader = map_leader(map, map->node, call->root);
    choose_route(pipeline, call, &pipeline->route);
    pipeline->leader = map->position_of[leader] - map->first_of[map->node];
    pipeline->leads = leader == call->lane->rank;
    pipeline->segments = route_segments(&pipeline->route);
    pipeline->entered = pipeline->left = 0;
    pipeline->reducer = reducer_of(call);
    pipeline->reducer.workspace = &call->lane->workspace;
    convoy_begin(pipeline->convoy, &pipeline->route, fold_operands, &pipeline->reducer);
    flow_begin(call);
    /* A timeout names this call, also before the node's lane has seen any of it. */
    call->lane->local->signature = call->signature;
    call->lane->local->bytes = call->bytes;
}

static bool is_sound(const struct call *call)
{
    corale_status status = pipeline_of(call)->convoy->status;
    if (UNLIKELY(status != CORALE_OK))
        team_fail(call->lane->local->team, status);
    return status == CORALE_OK;
}

static bool network_moved(const struct call *call)
{
    bool moved = convoy_advance(pipeline_of(call)->convoy);
    if (moved)
        lane_moved(call->lane->local);
    return is_sound(call) && moved;
}

/* Advances the network for as long as that helps. */
static bool reaches(const struct call *call, bool (*goal)(struct pipeline *pipeline))
{
    while (!goal(pipeline_of(call)))
        if (!network_moved(call))
            return false;
    return true;
}

static bool has_room(struct pipeline *pipeline)
{
    return convoy_has_room(pipeline->convoy, pipeline->entered);
}

static bool has_result(struct pipeline *pipeline)
{
    return convoy_has_result(pipeline->convoy, pipeline->left);
}

static bool node_is_done(struct pipeline *pipeline)
{
    return !pipeline->in_node || (!lane_is_broken(pipeline->inner.lane) && call_advance(&pipeline->inner));
}

/* Nobody may depend on this rank's calling MPI again. */
static bool all_is_sent(struct pipeline *pipeline)
{
    return convoy_is_idle(pipeline->convoy);
}

static bool step(struct call *call)
{
    struct pipeline *pipeline = pipeline_of(call);
    BEGIN(call);
    begin(call);
    while (pipeline->left < pipeline->segments) {
        if (pipeline->entered < min_size(pipeline->segments, pipeline->left + WINDOW)) {
            AWAIT(call, reaches(call, has_room));
            stage_enter(pipeline->entered, STAGE_NODE_IN);
            if (!flow_in(call, pipeline->entered))
                return false;
            AWAIT(call, reaches(call, node_is_done));
            if (pipeline->leads)
                convoy_launch(pipeline->convoy, pipeline->entered, flow_buffer(call, pipeline->entered));
            pipeline->entered++;
        } else {
            AWAIT(call, reaches(call, has_result));
            stage_enter(pipeline->left, STAGE_NODE_OUT);
            flow_out(call, pipeline->left);
            AWAIT(call, reaches(call, node_is_done));
            flow_deliver(call, pipeline->left);
            stage_enter(pipeline->left++, STAGE_DONE);
        }
        if (pipeline->segments > 1)
            network_moved(call);
        if (!is_sound(call))
            return false;
    }
    AWAIT(call, reaches(call, all_is_sent));
    convoy_end(pipeline->convoy);
    flow_end(pipeline);
    END(call);
}

const struct algorithm *pipeline_choose(const corale_team *team, const struct call *call)
{
    static const struct algorithm algorithms[PATTERNS] = {
        [PATTERN_DOUBLING] = {.name = "nodes: doubling", .step = step},
        [PATTERN_TREE] = {.name = "nodes: tree", .step = step},
        [PATTERN_TWIN] = {.name = "nodes: twin", .step = step},
        [PATTERN_HALVING] = {.name = "nodes: halving", .step = step},
        [PATTERN_RING] = {.name = "nodes: ring", .step = step},
    };
    struct route route;
    return choose_route(team->blocking->bridge_state, call, &route) ? &algorithms[route.pattern] : NULL;
}
