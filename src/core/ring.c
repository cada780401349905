#include "core/ring.h"

#include "core/drive.h"
#include "core/measure.h"
#include "core/verbs.h"

#include <stdlib.h>

enum { CALLS_BETWEEN_VOTES = 32 };

/* Its posts hold a piece of everyone's block. */
static bool would_line_up(const struct call *call)
{
    const struct lane *lane = call->lane;
    struct shape shape = shape_of(call);
    shape.chunk = lane->full_chunk;
    return choose(lane->team->choices, &shape) == &algorithm_lineup;
}

/* How much this rank would post in a call. Of an uneven one, that is as far as it knows; but for each block, some rank
 * does. */
static size_t load_of(const struct call *call)
{
    const struct lane *lane = call->lane;
    if (is_one_of(call->collective, GATHERS | ALLGATHERS))
        return call->in.bytes * (would_line_up(call) ? (size_t)lane->size : 1);
    if (!is_one_of(call->collective, UNEVEN))
        return ring_span(call);
    size_t load = 0;
    if (uses_send(call->collective, lane->rank == call->root))
        for (int rank = 0; rank < lane->size; rank++)
            load += side_block(call, &call->send, rank).bytes;
    return load;
}

/* A loan costs a vote, and a wait for the readers. It pays where a call would need many short posts: more of them, if
 * its writers need not wait for answers. */
static bool is_long(const struct call *call)
{
    size_t posts = is_one_of(call->collective, ONE_WAY) ? SLOTS : SLOTS / 2;
    return load_of(call) >= posts * call->lane->chunk;
}

/* The ranks cannot agree on the length of an uneven call without asking, so they go by the last regular vote. */
static bool loan_pays(const struct call *call)
{
    const struct lane *lane = call->lane;
    return lane->chunk < lane->full_chunk && lane->chunk <= SHORT_BLOCK &&
           (is_one_of(call->collective, UNEVEN) ? is_one_of(call->collective, lane->vote.long_collectives)
                                                : is_long(call));
}

/* `ring` may be NULL. */
static void open_vote(struct lane *lane, struct pooled *ring)
{
    size_t chunk = ring ? ring->bytes / SLOTS : 0;
    lane->other = (struct equipment){ring, ring ? aligned_alloc(LINE, chunk) : NULL};
    if (!lane->parcels.stack)
        lane->parcels.stack = malloc((size_t)lane->size * PARCELS_EACH * sizeof *lane->parcels.stack);
    lane->vote.own.too_large = ~(uint64_t)(lane->other.scratch && lane->parcels.stack ? chunk - 1 : 0);

    struct call *vote = &lane->aside;
    call_on_bytes(vote, CORALE_ALLREDUCE, &lane->vote.own, &lane->vote.all, sizeof(struct ballot) / sizeof(uint64_t),
                  0);
    vote->recv.type = CORALE_UINT64;
    vote->reducer.op = corale_builtin_op(CORALE_OP_BOR);
    call_measure(vote, lane->team);
    call_begin(lane, vote, true);
}

/* Nobody may still read the lane's ring. */
static void change_rings(struct lane *lane)
{
    struct equipment next = lane->other;
    lane->other = (struct equipment){lane->ring, lane->scratch, lane->chunk};
    lane->ring = next.ring;
    lane->scratch = next.scratch;
    lane->chunk = next.chunk;
    lane->next_buffer = 0;
    lane->to_warm = 0;
}

static void drop_other(struct lane *lane)
{
    pool_give_ring(lane->other.ring);
    free(lane->other.scratch);
    lane->other = (struct equipment){0};
}

/* True if the lane now has the offered ring, and its old one is the other. Everyone has entered the vote, so nobody
 * still reads that. */
static bool close_vote(struct lane *lane)
{
    lane->other.chunk = ~lane->vote.all.too_large + 1;
    if (lane->other.chunk <= lane->chunk) {
        drop_other(lane);
        return false;
    }
    change_rings(lane);
    return true;
}

/* They would not stay where a user has asked data to lie. */
static void make_parcels(struct lane *lane)
{
    const corale_team *team = lane->team;
    size_t each = lane_parcel_bytes(lane);
    size_t bytes = PARCELS_EACH * each + SMALL_PAGE;
    if (!team->spends || team->data_placement.required)
        return;
    struct pooled *own = lane->parcels.own =
        pool_take_ring(bytes - 1, bytes, ALLOWANCE_FAIR, team->memory, team->data_placement);
    for (size_t at = PAYLOAD_LEAD; own && at < PAYLOAD_LEAD + PARCELS_EACH * each; at += each)
        parcels_accept(&lane->parcels, (struct parcel){lane_place_of(lane, own->start + at) | PLACE_PARCEL, 0});
    parcels_release(&lane->parcels);
}

/* For a lane that will vote no more. Until then, calls that need the ring must not be brief: those never vote. */
static void equip_fully(struct lane *lane)
{
    make_parcels(lane);
    choices_brief_below(lane->team->choices, lane->size, lane->chunk, lane->brief_below);
}

static struct pooled *larger_ring(const struct lane *lane, enum allowance allowance)
{
    const corale_team *team = lane->team;
    return pool_take_ring(lane->chunk * SLOTS, lane->full_chunk * SLOTS, allowance, team->memory, team->data_placement);
}

static void close_regular_vote(struct lane *lane)
{
    if (close_vote(lane))
        drop_other(lane); /* the old ring */
    if (lane->chunk >= lane->full_chunk)
        equip_fully(lane);
    lane->vote.due = lane->base + CALLS_BETWEEN_VOTES * SEQUENCE_CALL;
    lane->vote.long_collectives = (unsigned)lane->vote.all.long_collectives;
    lane->vote.own.long_collectives = 0;
}

bool ring_seek(struct call *call)
{
    struct lane *lane = call->lane;
    struct vote *vote = &lane->vote;
    BEGIN(call);
    if (is_one_of(call->collective, UNEVEN) && is_long(call))
        vote->own.long_collectives |= ONLY(call->collective);
    if (vote->due - lane->base - 1 >= CALLS_BETWEEN_VOTES * SEQUENCE_CALL) {
        lanes_reap();
        open_vote(lane, larger_ring(lane, ALLOWANCE_FAIR));
        AWAIT(call, call_advance(&lane->aside));
        close_regular_vote(lane);
    }
    if (loan_pays(call)) {
        open_vote(lane, larger_ring(lane, ALLOWANCE_LOAN));
        AWAIT(call, call_advance(&lane->aside));
        close_vote(lane);
    }
    AWAIT(call, true); /* the call may still have to wait before it opens, and then comes back here */
    END(call);
}

void ring_give_back(struct lane *lane)
{
    change_rings(lane);
    drop_other(lane);
}
