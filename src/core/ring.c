#include "core/ring.h"

#include "core/drive.h"
#include "core/measure.h"

#include <stdlib.h>

enum { CALLS_BETWEEN_VOTES = 32 };

static void open_vote(struct lane *lane)
{
    const corale_team *team = lane->team;
    lanes_reap();
    struct pooled *ring =
        pool_take_ring(lane->chunk * SLOTS, lane->full_chunk * SLOTS, team->memory, team->data_placement);
    lane->vote.ring = ring;
    lane->vote.scratch = ring ? aligned_alloc(LINE, ring->bytes / SLOTS) : NULL;
    if (!lane->parcels.stack)
        lane->parcels.stack = malloc((size_t)lane->size * PARCELS_EACH * sizeof *lane->parcels.stack);
    lane->vote.offered = lane->vote.scratch && lane->parcels.stack ? ring->bytes / SLOTS : 0;
    lane->vote.open = true;

    struct call *vote = &lane->aside;
    call_on_bytes(vote, CORALE_ALLREDUCE, &lane->vote.offered, &lane->vote.agreed, 1, 0);
    vote->recv.type = CORALE_UINT64;
    vote->reducer.op = CORALE_MIN;
    call_measure(vote, team);
    call_begin(lane, vote, true);
}

/* They would not stay where a user has asked data to lie. */
static void make_parcels(struct lane *lane)
{
    const corale_team *team = lane->team;
    size_t each = lane_parcel_bytes(lane);
    size_t bytes = PARCELS_EACH * each + SMALL_PAGE;
    if (!team->spends || team->data_placement.required)
        return;
    struct pooled *own = lane->parcels.own = pool_take_ring(bytes - 1, bytes, team->memory, team->data_placement);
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

/* Everyone has entered the vote, so nobody still reads the old ring. */
static void close_vote(struct lane *lane)
{
    bool adopted = lane->vote.agreed > 0;
    pool_give_ring(adopted ? lane->ring : lane->vote.ring);
    free(adopted ? lane->scratch : lane->vote.scratch);
    if (adopted) {
        lane->ring = lane->vote.ring;
        lane->scratch = lane->vote.scratch;
        lane->chunk = lane->vote.agreed;
        if (lane->chunk >= lane->full_chunk)
            equip_fully(lane);
    }
    lane->vote.ring = NULL;
    lane->vote.scratch = NULL;
    lane->vote.open = false;
    lane->vote.due = lane->base + CALLS_BETWEEN_VOTES * SEQUENCE_CALL;
}

bool ring_vote(struct lane *lane)
{
    if (!lane->vote.open) {
        if (lane->vote.due - lane->base - 1 < CALLS_BETWEEN_VOTES * SEQUENCE_CALL)
            return true;
        open_vote(lane);
    }
    if (!call_advance(&lane->aside))
        return false;
    close_vote(lane);
    return true;
}
