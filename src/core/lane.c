#include "core/lane.h"

#include "core/algorithms/slicing.h"

#include <pthread.h>
#include <stdlib.h>

/* Closed lanes whose posts a slower member may still read. */
static pthread_mutex_t retired_lock = PTHREAD_MUTEX_INITIALIZER;
static struct lane *retired;

static void take_lock(void)
{
    pthread_mutex_lock(&retired_lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&retired_lock);
}

/* They lie in the parent's arena. */
static void forget_in_child(void)
{
    static struct lane *inherited;
    struct lane **end = &inherited;
    while (*end)
        end = &(*end)->next;
    *end = retired;
    retired = NULL;
    drop_lock();
}

__attribute__((constructor(104))) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, forget_in_child);
}

corale_status lane_take_control(size_t memory, struct placement placement, struct pooled **control)
{
    lanes_reap();
    return pool_take_control(sizeof(struct mailbox), memory, placement, control);
}

uint64_t lane_new_lease(void)
{
    static _Atomic uint64_t leases;
    return ++leases;
}

static void *carve(char **space, size_t bytes)
{
    void *start = *space;
    *space += bytes;
    return start;
}

static size_t most_members(const corale_team *team)
{
    size_t most = max_size((size_t)team->fan_in->most_members, (size_t)team->fan_out->most_members);
    return team->ordered ? max_size(most, (size_t)team->ordered->most_members) : most;
}

struct lane *lane_create(corale_team *team, struct pooled *control, uint64_t lease)
{
    size_t size = control ? (size_t)team->size : 0;
    size_t family = control ? (most_members(team) + 1) * sizeof(int) : 0;
    struct lane *lane = malloc(sizeof *lane + size * (sizeof(struct link) + sizeof(char *)) + family * 2 * KINS);
    char *scratch = lane && control ? malloc(INLINE_BYTES) : NULL;
    if (control && !scratch) {
        pool_give_control(control);
        free(lane);
        return NULL;
    }
    if (!lane)
        return NULL;
    *lane = (struct lane){.team = team,
                          .local = lane,
                          .rank = team->rank,
                          .size = (int)size,
                          .base = team->first_sequence,
                          .end = team->first_sequence,
                          .chunk = INLINE_BYTES,
                          /* The first lane is the blocking one. Half a ring for the others keeps a team small. */
                          .full_chunk = team->blocking ? team->chunk / 2 : team->chunk,
                          .scratch = scratch,
                          .awaited = NOBODY,
                          .moves = 1, /* differs from watch.moves, so that the first wait starts the clock */
                          .vote.due = team->first_sequence,
                          .control = control};
    if (!control)
        return lane;

    memcpy(lane->brief_below, team->slot_below, sizeof lane->brief_below);
    char *space = (char *)(lane + 1);
    lane->links = memset(carve(&space, size * sizeof *lane->links), 0, size * sizeof *lane->links);
    lane->sources = carve(&space, size * sizeof *lane->sources);
    for (int i = 0; i < KINS; i++) {
        lane->kin[i].family.ranks = carve(&space, family);
        lane->kin[i].family.bounds = carve(&space, family);
    }
    lane->box = (struct mailbox *)control->start;
    atomic_store_explicit(&lane->box->fault, CORALE_OK, memory_order_relaxed);
    atomic_store_explicit(&lane->box->released, lane->base, memory_order_relaxed);
    atomic_store_explicit(&lane->box->lease, lease, memory_order_release);
    lane_reset(lane);
    return lane;
}

void lane_reset(struct lane *lane)
{
    uint64_t never = lane->base - 1; /* no call has that many steps */
    lane->settled = lane->ahead_until = lane->base;
    for (int slot = 0; slot < SLOTS; slot++) {
        lane->slots[slot].sequence = lane->buffers[slot].sequence = never;
        atomic_store_explicit(&lane->box->posts[slot].sequence, never, memory_order_relaxed);
    }
    atomic_store_explicit(&lane->box->notice.sequence, never, memory_order_relaxed);
    for (int rank = 0; rank < lane->size; rank++) {
        lane->links[rank].released = lane->base;
        lane->links[rank].parcel = never;
    }
}

struct lane_address lane_address(const struct lane *lane)
{
    return (struct lane_address){(uint64_t)((const char *)lane->box - lane->team->arena), lane->box->lease};
}

void lane_connect(struct lane *lane, int rank, struct peer *peer, struct lane_address address)
{
    struct link *link = &lane->links[rank];
    link->peer = peer;
    link->arena = peer ? peer->base : lane->team->arena;
    link->box = (struct mailbox *)(link->arena + address.offset);
    link->lease = address.lease;
}

bool lane_has_released(struct lane *lane, int rank, uint64_t sequence)
{
    struct link *link = &lane->links[rank];
    if (rank == lane->rank || sequence_before(sequence, link->released))
        return true;
    uint64_t released = mailbox_released(link->box);
    if (sequence_before(released, lane->base - SLOTS / 2 * SEQUENCE_CALL))
        lane->ahead_until = lane->base + SLOTS * SEQUENCE_CALL;
    if (sequence_before(sequence, released)) {
        link->released = released;
        return true;
    }
    lane_awaits(lane, rank, false, sequence);
    return false;
}

/* The positions in `block` that read a post of READERS_OF_SLICE or READERS_OPPOSITE. */
static struct holders readers_in(const struct readers *readers, const struct tier *tier, int block)
{
    if (readers->count == READERS_OPPOSITE)
        return readers_opposite(tier, block, readers->tree->position);
    struct slicing cut = in_grains(readers->stride);
    struct range slice = slice_of(cut, group_of(tier), readers->tree->position);
    int first = holder_of(cut, block_in(tier, block), slice.start);
    return (struct holders){first, holder_of(cut, block_in(tier, block), slice.end - 1) - first + 1};
}

/* These are a few ranks in each block. Asking the whole group would take a line from every one of its ranks. */
static bool tier_released(struct lane *lane, const struct hold *hold)
{
    const struct tree *tree = hold->readers.tree;
    const struct tier *tier = &tree->tier[hold->readers.first];
    for (int block = 0; block < tier->blocks; block++) {
        struct holders readers = readers_in(&hold->readers, tier, block);
        for (int i = 0; i < readers.count; i++)
            if (!lane_has_released(lane, tree->rank_at[readers.first + i], hold->sequence))
                return false;
    }
    return true;
}

bool hold_released(struct lane *lane, struct hold *hold)
{
    struct readers *readers = &hold->readers;
    if (readers->count == READERS_OF_SLICE || readers->count == READERS_OPPOSITE)
        return tier_released(lane, hold);
    if (readers->count == READERS_CHILDREN) {
        const struct family *family = lane_family(lane, KIN_READERS, readers->tree, readers->first);
        for (int i = 0; i < family->members; i++)
            if (!lane_has_released(lane, family->ranks[i], hold->sequence))
                return false;
        *readers = (struct readers){0};
    }
    for (; readers->count > 0; readers->count--, readers->first += readers->stride)
        if (!lane_has_released(lane, readers->tree ? readers->tree->rank_at[readers->first] : readers->first,
                               hold->sequence))
            return false;
    return true;
}

/* A slot is reused only after its post was released, so the slots cover the ring buffers too. */
bool lane_is_drained(struct lane *lane)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (!hold_is_known_over(lane, &lane->slots[slot]) && !hold_released(lane, &lane->slots[slot]))
            return false;
    return true;
}

static void destroy(struct lane *lane)
{
    for (int rank = 0; rank < lane->size; rank++)
        if (lane->links[rank].peer)
            peer_release(lane->links[rank].peer);
    if (lane->control)
        pool_give_control(lane->control);
    pool_give_ring(lane->ring);
    pool_give_ring(lane->other.ring);
    pool_give_ring(lane->parcels.own);
    free(lane);
}

/* Asking whether a process lives is slow, so it is done once a second. */
static bool others_have_closed(struct lane *lane, uint64_t now)
{
    bool suspicious = now >= lane->watch.due;
    if (suspicious)
        lane->watch.due = now + SECOND;
    for (; lane->still_open < lane->size; lane->still_open++) {
        const struct link *link = &lane->links[lane->still_open];
        if (link->box && atomic_load_explicit(&link->box->lease, memory_order_acquire) == link->lease &&
            !(suspicious && link->peer && !process_lives(link->peer->address.owner)))
            return false;
    }
    return true;
}

void lanes_reap(void)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    take_lock();
    for (struct lane **link = &retired; *link;) {
        struct lane *lane = *link;
        if (others_have_closed(lane, now)) {
            *link = lane->next;
            destroy(lane);
        } else {
            link = &lane->next;
        }
    }
    drop_lock();
}

void lane_close(struct lane *lane)
{
    if (!lane)
        return;
    free(lane->scratch);
    free(lane->other.scratch);
    scratch_free(&lane->spare);
    scratch_free(&lane->workspace);
    free(lane->parcels.stack);
    if (!lane->box) {
        destroy(lane);
        return;
    }
    atomic_store_explicit(&lane->box->lease, 0, memory_order_release);
    /* In a broken team, a death is likely. */
    lane->watch.due = team_is_broken(lane->team) ? 0 : clock_ns(CLOCK_MONOTONIC_COARSE) + SECOND;
    lane->team = NULL;
    take_lock();
    lane->next = retired;
    retired = lane;
    drop_lock();
}
