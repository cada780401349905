#include "core/ring.h"

#include "core/drive.h"
#include "core/measure.h"
#include "core/verbs.h"

#include <stdlib.h>

enum { CALLS_BETWEEN_VOTES = 32 };

/* A loan costs a vote, and a wait for the readers. It pays where a call would need many short posts: more of them, if
 * its writers need not wait for answers. */
static bool loan_pays(const struct call *call, size_t load)
{
    size_t chunk = call->lane->chunk;
    size_t posts = is_one_of(call->collective, ONE_WAY) ? SLOTS : SLOTS / 2;
    return chunk < call->lane->full_chunk && chunk <= SHORT_BLOCK && load >= posts * chunk;
}

/* Some rank knows each block of an uneven call. This is the sum of those that this rank answers for. */
static size_t uneven_load(const struct call *call)
{
    const struct lane *lane = call->lane;
    const struct side *side = is_one_of(call->collective, SCATTERS) ? &call->send : &call->recv;
    size_t load = 0;
    if (!is_one_of(call->collective, ROOTED) || lane->rank == call->root)
        for (int rank = 0; rank < lane->size; rank++)
            load += side_block(call, side, rank).bytes;
    return load;
}

/* `ring` may be NULL. */
static void open_vote(struct lane *lane, struct pooled *ring)
{
    lane->other = (struct equipment){ring, ring ? aligned_alloc(LINE, ring->bytes / SLOTS) : NULL};
    if (!lane->parcels.stack)
        lane->parcels.stack = malloc((size_t)lane->size * PARCELS_EACH * sizeof *lane->parcels.stack);
    lane->vote.own.chunk = lane->other.scratch && lane->parcels.stack ? (int64_t)(ring->bytes / SLOTS) : 0;

    struct call *vote = &lane->aside;
    call_on_bytes(vote, CORALE_ALLREDUCE, &lane->vote.own, &lane->vote.least, sizeof(struct ballot) / sizeof(int64_t),
                  0);
    vote->recv.type = CORALE_INT64;
    vote->reducer.op = CORALE_MIN;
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

/* True if the lane now has the offered ring. Everyone has entered the vote, so nobody still reads the old one. */
static bool close_vote(struct lane *lane)
{
    bool carried = lane->vote.least.chunk > 0;
    lane->other.chunk = (size_t)lane->vote.least.chunk;
    (carried ? change_rings : drop_other)(lane);
    return carried;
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
    if (lane == lane->team->blocking)
        choices_brief_below(lane->team->choices, lane->size, lane->chunk, lane->team->brief_below);
}

static struct pooled *larger_ring(const struct lane *lane, enum allowance allowance)
{
    const corale_team *team = lane->team;
    return pool_take_ring(lane->chunk * SLOTS, lane->full_chunk * SLOTS, allowance, team->memory, team->data_placement);
}

static void close_regular_vote(struct lane *lane)
{
    if (close_vote(lane))
        drop_other(lane);
    if (lane->chunk >= lane->full_chunk)
        equip_fully(lane);
    lane->vote.due = lane->base + CALLS_BETWEEN_VOTES * SEQUENCE_CALL;
    lane->vote.uneven_load = (size_t)-lane->vote.least.minus_load;
    lane->vote.own.minus_load = 0;
}

/* The ranks cannot agree on the length of an uneven call without asking. They go by the longest between the last two
 * regular votes. */
bool ring_seek(struct call *call)
{
    struct lane *lane = call->lane;
    struct vote *vote = &lane->vote;
    bool uneven = is_one_of(call->collective, UNEVEN);
    BEGIN(call);
    if (uneven)
        vote->own.minus_load = -(int64_t)max_size((size_t)-vote->own.minus_load, uneven_load(call));
    if (vote->due - lane->base - 1 >= CALLS_BETWEEN_VOTES * SEQUENCE_CALL) {
        lanes_reap();
        open_vote(lane, larger_ring(lane, ALLOWANCE_FAIR));
        AWAIT(call, call_advance(&lane->aside));
        close_regular_vote(lane);
    }
    if (loan_pays(call, uneven ? vote->uneven_load : ring_load(call))) {
        open_vote(lane, larger_ring(lane, ALLOWANCE_LOAN));
        AWAIT(call, call_advance(&lane->aside));
        lane->borrows = close_vote(lane);
    }
    AWAIT(call, true); /* the call may still have to wait before it opens, and then comes back here */
    END(call);
}

void ring_give_back(struct lane *lane)
{
    change_rings(lane);
    drop_other(lane);
    lane->borrows = false;
}
