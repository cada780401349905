#include "netpath/flow.h"

#include "core/drive.h"
#include "core/measure.h"

/* The collectives whose segments every rank of a node gets whole. */
enum { SPREAD = ONLY(CORALE_BCAST) | ONLY(CORALE_ALLREDUCE) | ONLY(CORALE_ALLGATHER) };

/* A segment, as this rank has it. */
struct portion {
    size_t offset, length; /* in the vector, or in each block */
    char *buffer;
};

static bool is_root(const struct call *call)
{
    return call->lane->rank == call->root;
}

/* The side with a block for each rank; NULL if this rank has none. */
static const struct side *blocks_of(const struct call *call)
{
    if (call->collective != CORALE_ALLGATHER && !is_root(call))
        return NULL;
    return call->collective == CORALE_SCATTER ? &call->send : &call->recv;
}

static char *home_of_blocks(const struct call *call)
{
    const struct pipeline *pipeline = pipeline_of(call);
    const struct map *map = pipeline->convoy->map;
    const struct side *side = blocks_of(call);
    if (!side || !map->by_block || pipeline->segments > 1)
        return NULL;
    struct block all = block_of(side->base, side->count * (size_t)map->ranks, side->type);
    return all.type ? NULL : all.base;
}

void flow_begin(const struct call *call)
{
    struct pipeline *pipeline = pipeline_of(call);
    if (call->collective == CORALE_BARRIER)
        pipeline->home = &pipeline->token;
    else if (is_one_of(call->collective, BLOCKWISE))
        pipeline->home = home_of_blocks(call);
    else
        pipeline->home = call->out.bytes && !call->out.type ? call->out.base : NULL;
}

/* ---- Stalls ---- */

/* Only a leader has several segments in hand. */
static struct stall *stall_of(struct pipeline *pipeline, size_t segment)
{
    return &pipeline->stalls[pipeline->leads ? segment % WINDOW : 0];
}

static bool needs_stall(const struct call *call)
{
    const struct pipeline *pipeline = pipeline_of(call);
    return !pipeline->home && (pipeline->leads || is_one_of(pipeline->route.collective, SPREAD) ||
                               (call->collective == CORALE_REDUCE && call->in.type));
}

/* A leader that receives into shared memory need not copy the segment there for its node. */
static struct pooled *take_shared(const struct call *call, size_t bytes)
{
    enum { WORTH_LENDING = 16 * KIB };
    const corale_team *node = call->lane->local->team;
    if (!pipeline_of(call)->leads || node->size == 1 || bytes < WORTH_LENDING ||
        is_one_of(call->collective, ONLY(CORALE_REDUCE) | GATHERS))
        return NULL;
    return pool_take_ring(bytes - 1, (size_t)2 << (63 - __builtin_clzl(bytes - 1)), ALLOWANCE_FAIR, node->memory,
                          node->data_placement);
}

/* A stall's first segment is its longest. */
static bool furnish(const struct call *call, size_t segment)
{
    struct pipeline *pipeline = pipeline_of(call);
    struct stall *stall = stall_of(pipeline, segment);
    struct trip trip = convoy_trip(pipeline->convoy, segment);
    const struct block *own = call->collective == CORALE_SCATTER ? &call->out : &call->in;
    if (is_one_of(call->collective, BLOCKWISE) && own->type && !scratch_fit(&pipeline->piece, trip.length))
        return false;
    if (segment >= WINDOW || !needs_stall(call))
        return true;
    size_t bytes = trip_buffer(&trip).end;
    return (stall->shared = take_shared(call, bytes)) || scratch_fit(&stall->private, bytes);
}

static void vacate(struct pipeline *pipeline, size_t stalls, void (*give_back)(struct scratch *scratch))
{
    give_back(&pipeline->piece);
    for (struct stall *stall = pipeline->stalls; stall < pipeline->stalls + stalls; stall++) {
        give_back(&stall->private);
        pool_give_ring(stall->shared);
        stall->shared = NULL;
    }
}

void flow_end(struct pipeline *pipeline)
{
    vacate(pipeline, min_size(pipeline->segments, WINDOW), scratch_shelve);
}

void flow_free(struct pipeline *pipeline)
{
    vacate(pipeline, WINDOW, scratch_free);
}

char *flow_buffer(const struct call *call, size_t segment)
{
    struct pipeline *pipeline = pipeline_of(call);
    const struct stall *stall = stall_of(pipeline, segment);
    if (pipeline->home)
        return pipeline->home + segment * pipeline->route.segment;
    return stall->shared ? stall->shared->start : stall->private.data;
}

static struct portion portion_of(const struct call *call, size_t segment)
{
    const struct route *route = &pipeline_of(call)->route;
    return (struct portion){segment * route->segment, route_length(route, segment), flow_buffer(call, segment)};
}

/* ---- Calls on the node's lane ---- */

/* It posts under the outer call's signature, so ranks of a node that disagree about that find out. */
static void start(const struct call *call, corale_collective collective, const char *send, char *recv, size_t bytes)
{
    struct pipeline *pipeline = pipeline_of(call);
    struct call *inner = &pipeline->inner;
    struct lane *local = call->lane->local;
    call_on_bytes(inner, collective, send, recv, bytes, pipeline->leader);
    inner->in_place = pipeline->leads && collective != CORALE_BCAST && (!recv || send == recv);
    call_measure_sizes(inner, collective, local->team->rank, local->team->size);
    inner->reducer = collective == CORALE_REDUCE ? pipeline->reducer : (struct reducer){.element = 1};
    inner->signature = call->signature;
    call_begin(local, inner, false);
    pipeline->in_node = true;
}

/* This rank's part of the segment, packed: in the user's buffer if it lies so there, and else in `room`. */
static const char *packed_input(const struct call *call, const struct portion *segment, char *room)
{
    if (!call->in.type)
        return call->in.base + segment->offset;
    block_read(&call->in, segment->offset, segment->length, room);
    return room;
}

/* Where this node's blocks lie in its leader's buffer. */
static char *blocks_of_node(const struct call *call, size_t segment)
{
    const struct pipeline *pipeline = pipeline_of(call);
    struct trip trip = convoy_trip(pipeline->convoy, segment);
    struct run node = {trip.map->node, trip.map->node + 1};
    return pipeline->leads ? flow_buffer(call, segment) + trip_range(&trip, node).start : NULL;
}

/* Between every rank's block and a buffer that holds all positions. */
static void move_blocks(const struct call *call, const struct portion *segment)
{
    const struct map *map = pipeline_of(call)->convoy->map;
    const struct side *side = blocks_of(call);
    for (int position = 0; side && !pipeline_of(call)->home && position < map->ranks; position++) {
        struct block block = side_block(call, side, map->rank_at[position]);
        char *packed = segment->buffer + (size_t)position * segment->length;
        if (call->collective == CORALE_SCATTER)
            block_read(&block, segment->offset, segment->length, packed);
        else
            block_write(&block, segment->offset, segment->length, packed);
    }
}

bool flow_in(const struct call *call, size_t number)
{
    struct pipeline *pipeline = pipeline_of(call);
    if (!furnish(call, number)) {
        team_fail(call->lane->local->team,
                  FAIL(CORALE_ERR_RESOURCE, "rank %d has no memory for a segment", call->lane->rank));
        return false;
    }
    struct portion segment = portion_of(call, number);
    pipeline->in_node = false;
    if (call->collective == CORALE_BARRIER)
        start(call, CORALE_REDUCE, segment.buffer, segment.buffer, segment.length);
    else if (is_one_of(call->collective, REDUCTIONS))
        start(call, CORALE_REDUCE, packed_input(call, &segment, segment.buffer), segment.buffer, segment.length);
    else if (is_one_of(call->collective, GATHERS | ALLGATHERS))
        start(call, CORALE_GATHER, packed_input(call, &segment, pipeline->piece.data), blocks_of_node(call, number),
              segment.length);
    else if (call->collective == CORALE_SCATTER)
        move_blocks(call, &segment);
    else if (is_root(call) && !pipeline->home)
        block_read(&call->out, segment.offset, segment.length, segment.buffer);
    return true;
}

/* NULL for a root that leaves its block in place. */
static char *scatter_target(const struct call *call, const struct portion *segment)
{
    if (call->in_place)
        return NULL;
    return call->out.type ? pipeline_of(call)->piece.data : call->out.base + segment->offset;
}

void flow_out(const struct call *call, size_t number)
{
    struct pipeline *pipeline = pipeline_of(call);
    struct portion segment = portion_of(call, number);
    struct trip trip = convoy_trip(pipeline->convoy, number);
    pipeline->in_node = false;
    if (is_one_of(pipeline->route.collective, SPREAD))
        start(call, CORALE_BCAST, NULL, segment.buffer, trip_buffer(&trip).end);
    else if (call->collective == CORALE_SCATTER)
        start(call, CORALE_SCATTER, blocks_of_node(call, number), scatter_target(call, &segment), segment.length);
}

void flow_deliver(const struct call *call, size_t number)
{
    const struct pipeline *pipeline = pipeline_of(call);
    struct portion segment = portion_of(call, number);
    if (is_one_of(call->collective, GATHERS | ALLGATHERS)) {
        move_blocks(call, &segment);
    } else if (call->collective == CORALE_SCATTER) {
        if (call->out.type && !call->in_place)
            block_write(&call->out, segment.offset, segment.length, pipeline->piece.data);
    } else if (!pipeline->home && call->out.bytes && !(call->collective == CORALE_BCAST && is_root(call))) {
        block_write(&call->out, segment.offset, segment.length, segment.buffer);
    }
}
