/* Scatter and alltoall of short blocks in all but small teams, where a post for each block would cost more than its
 * bytes.
 *
 * The ranks form groups of neighbours, and a post is a tray with the blocks for one group. In an alltoall, groups meet
 * in pairs as ranks do in deal.h. An uneven tray begins with the sizes of all its group's blocks. Those that are too
 * long for it follow afterwards, as streams. */
#include "core/algorithms/keep.h"

enum { UNEVEN_GROUP = 16 };

struct group {
    int first, end;
};

INLINE bool is_uneven(const struct call *call)
{
    return is_one_of(call->collective, UNEVEN);
}

/* A scatterv's root has a slot for each of its trays, as long as their labels take little of one. */
INLINE size_t uneven_group_size(const struct call *call)
{
    size_t filling_slots = min_size(divide_up((size_t)call->lane->size, SLOTS), (size_t)2 * UNEVEN_GROUP);
    return max_size(call->collective == CORALE_SCATTERV ? filling_slots : 0, UNEVEN_GROUP);
}

INLINE size_t best_group_size(const struct call *call)
{
    return min_size((size_t)call->lane->size,
                    is_uneven(call) ? uneven_group_size(call) : call->lane->chunk / call->bytes);
}

INLINE int group_size(const struct call *call)
{
    return call->at.index;
}

INLINE size_t labels_bytes(const struct call *call)
{
    return is_uneven(call) ? (size_t)group_size(call) * sizeof(uint64_t) : 0;
}

INLINE size_t carried_of(const struct call *call, size_t bytes)
{
    return bytes <= call->at.carried ? bytes : 0;
}

/* Whether a block needs its group's tray. A long one of an alltoall does for its label, since ranks that disagreed
 * about its size could otherwise wait for each other's streams. */
INLINE bool needs_tray(const struct call *call, size_t bytes)
{
    return is_one_of(call->collective, SCATTERS) ? carried_of(call, bytes) : bytes;
}

/* The block that a rank sends to itself is on no tray. */
INLINE struct block block_for(const struct call *call, const struct side *side, int rank)
{
    return rank == call->lane->rank ? block_of_bytes(NULL, 0) : side_block(call, side, rank);
}

/* Most groups are, in a sparse exchange. */
INLINE bool is_left_out(const struct call *call, const struct side *side, struct group group)
{
    if (!is_one_of(call->collective, ALLTOALLS & UNEVEN))
        return false;
    return numbers_largest(side->counts, group.first, group.end) == 0;
}

/* None for a group that gets nothing, so a sparse exchange does not tie all ranks together. But all of a group are
 * readers, as one that expects a block by mistake must find its label. */
static bool give_tray(struct call *call, uint64_t step, struct group group)
{
    if (is_left_out(call, &call->send, group))
        return true;
    size_t bytes = labels_bytes(call);
    bool empty = true;
    for (int rank = group.first; rank < group.end; rank++) {
        size_t length = block_for(call, &call->send, rank).bytes;
        bytes += carried_of(call, length);
        empty &= !needs_tray(call, length);
        call->at.more |= length > call->at.carried;
    }
    if (empty)
        return true;
    char *tray = claim(call, step, bytes);
    if (!tray)
        return false;
    char *place = tray + labels_bytes(call);
    for (int rank = group.first; rank < group.end; rank++) {
        struct block block = block_for(call, &call->send, rank);
        if (is_uneven(call))
            ((uint64_t *)tray)[rank - group.first] = block.bytes;
        stage(call, place, &block, 0, carried_of(call, block.bytes));
        place += carried_of(call, block.bytes);
    }
    publish(call, step, (struct readers){NULL, group.first, group.end - group.first, 1, .apart = true});
    return true;
}

INLINE struct block block_from(const struct call *call, int writer)
{
    return is_one_of(call->collective, SCATTERS) ? call->out : block_for(call, &call->recv, writer);
}

/* NULL if the writer has a block of another size for this rank. */
INLINE const char *find_on_tray(struct call *call, int writer, const char *tray, size_t bytes)
{
    int rank = call->lane->rank;
    int index = rank % group_size(call);
    if (!is_uneven(call))
        return tray + (size_t)(index - (writer >= rank - index && writer < rank)) * bytes;
    const uint64_t *labels = (const uint64_t *)tray;
    if (UNLIKELY(labels[index] != bytes)) {
        watch_mismatch(call->lane, bytes, writer, signature_of(call), labels[index]);
        return NULL;
    }
    const char *place = tray + labels_bytes(call);
    for (int before = 0; before < index; before++)
        place += carried_of(call, labels[before]);
    return place;
}

/* The watch cannot tell that a tray is missing: its writer may have gone on to wait for this rank's stream. Asking
 * at every poll would keep taking the line of the writer's releases. */
INLINE const char *receive_tray(struct call *call, int writer, uint64_t step)
{
    enum { POLLS_PER_ASKING = 64 };
    const char *tray = receive(call, writer, step, labels_bytes(call));
    if (!tray && ++call->at.cursor % POLLS_PER_ASKING == 0 && has_released(call, writer, step) &&
        !(tray = receive(call, writer, step, labels_bytes(call))))
        watch_nothing_sent(call->lane, writer);
    return tray;
}

/* In passes over the writers, each of which asks for what the next will read: so their latencies overlap. */
static bool take_trays(struct call *call, uint64_t step, struct group writers)
{
    struct progress *at = &call->at;
    const char **sources = call->lane->sources;
    if (is_left_out(call, &call->recv, writers))
        return true;
    for (int rank = writers.first; rank < writers.end && !is_awaiting(call, step); rank++)
        if (needs_tray(call, block_from(call, rank).bytes))
            expect(call, rank, step, labels_bytes(call));
    for (int rank; (rank = writers.first + at->received) < writers.end; at->received++) {
        if (!needs_tray(call, block_from(call, rank).bytes))
            continue;
        const char *tray = receive_tray(call, rank, step);
        if (!tray)
            return false;
        pull(tray, labels_bytes(call));
    }
    for (int rank = writers.first; rank < writers.end; rank++) {
        size_t bytes = block_from(call, rank).bytes;
        if (needs_tray(call, bytes) &&
            !(sources[rank] = find_on_tray(call, rank, payload_of(call->lane, rank, step), bytes)))
            return false;
        pull(sources[rank], min_size(carried_of(call, bytes), KIB));
        at->more |= bytes > at->carried;
    }
    for (int rank = writers.first; rank < writers.end; rank++) {
        struct block block = block_from(call, rank);
        if (carried_of(call, block.bytes))
            take(call, rank, step, sources[rank], &block, 0, block.bytes);
    }
    return true;
}

INLINE struct group group_at(const struct call *call, int number)
{
    int end = (number + 1) * group_size(call);
    return (struct group){end - group_size(call), end < call->lane->size ? end : call->lane->size};
}

/* Groups meet when their numbers add up to the round. `own` is this rank's. */
INLINE struct group readers_in(const struct call *call, int round, int rounds, int own)
{
    if (is_one_of(call->collective, SCATTERS))
        return call->lane->rank == call->root ? group_at(call, round) : (struct group){0};
    return group_at(call, round - own + (round < own ? rounds : 0));
}

INLINE struct group writers_in(const struct call *call, int round, int rounds, int own)
{
    if (!is_one_of(call->collective, SCATTERS))
        return readers_in(call, round, rounds, own);
    return (struct group){call->root, call->root + (call->lane->rank != call->root && own == round)};
}

/* Taking never overtakes giving, which makes it safe in place. A rank releases the rounds that bring it nothing too:
 * it is among the readers of its group's trays all the same. */
static bool exchange_trays(struct call *call)
{
    struct progress *at = &call->at;
    int rounds = (int)divide_up((size_t)call->lane->size, (size_t)group_size(call));
    int own = call->lane->rank / group_size(call);
    for (; at->taking.round < rounds; release(call, (uint64_t)at->taking.round++)) {
        while (at->giving.round < rounds &&
               give_tray(call, (uint64_t)at->giving.round, readers_in(call, at->giving.round, rounds, own)))
            at->giving.round++;
        if (at->taking.round == at->giving.round ||
            !take_trays(call, (uint64_t)at->taking.round, writers_in(call, at->taking.round, rounds, own)))
            return false;
    }
    at->step = (uint64_t)at->taking.round;
    return true;
}

/* It has no AWAIT, as the streams' algorithm needs at->resume. at->step is 0 until the trays are done, and
 * at->index is the size of a group. */
static bool step(struct call *call)
{
    struct progress *at = &call->at;
    bool scatters = is_one_of(call->collective, SCATTERS);
    if (!at->carried) {
        at->index = (int)best_group_size(call);
        at->cursor = 0;
        at->carried = (call->lane->chunk - labels_bytes(call)) / (size_t)group_size(call);
        at->giving = at->taking = (struct turn){0};
        at->more = false;
    }
    if (at->step == 0) {
        if (!exchange_trays(call))
            return false;
        if (!at->more) {
            if (!scatters || call->lane->rank == call->root)
                keep_up_to(call, SIZE_MAX);
            return true;
        }
    }
    return (scatters ? &algorithm_scatter : &algorithm_deal)->step(call);
}

static bool fits(const struct shape *shape)
{
    return shape->bytes <= shape->chunk / 2;
}

const struct algorithm algorithm_trays = {"trays", SCATTERS | ALLTOALLS, step, fits};
