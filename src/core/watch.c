#include "core/watch.h"

#include <inttypes.h>
#include <stdio.h>

#define INTERVAL (20 * MILLISECOND)

enum {
    SWEEP = 16,  /* intervals in which a lone waiter checks every member's life once */
    OVERLAP = 4, /* how often many waiters together do so meanwhile */
    CALL_TEXT = 112,
};

static bool give_up(struct lane *lane, corale_status status)
{
    team_fail(lane->team, status);
    return false;
}

bool watch_mismatch(struct lane *lane, uint64_t own_bytes, int rank, uint64_t signature, uint64_t bytes)
{
    char own[CALL_TEXT];
    char other[CALL_TEXT];
    signature_describe(lane->signature, own_bytes, own, sizeof own);
    signature_describe(signature, bytes, other, sizeof other);
    const int *names = lane->team->names;
    return give_up(lane, FAIL(CORALE_ERR_MISMATCH, "rank %d called %s, but rank %d called %s", names[lane->rank], own,
                              names[rank], other));
}

bool watch_nothing_sent(struct lane *lane, int rank)
{
    char call[CALL_TEXT];
    signature_describe(lane->signature, lane->bytes, call, sizeof call);
    const int *names = lane->team->names;
    return give_up(lane, FAIL(CORALE_ERR_MISMATCH, "rank %d called %s, but rank %d made a call that sent it nothing",
                              names[lane->rank], call, names[rank]));
}

bool watch_out_of_memory(struct lane *lane)
{
    return give_up(lane, FAIL(CORALE_ERR_RESOURCE, "rank %d has no memory to hold an element for its op",
                              lane->team->names[lane->rank]));
}

bool watch_too_long(struct lane *lane)
{
    return give_up(lane, FAIL(CORALE_ERR_RESOURCE, "a call needs more than 2^32 posts of %zu bytes: see CORALE_RING",
                              lane->chunk));
}

/* A node's lane is so while its rank waits for the network. Its signature may then be that of a later call than the one
 * that `end` closes. */
static bool is_between_calls(const struct lane *lane)
{
    return lane->end == lane->base;
}

/* A notice's sequence is withdrawn while its fields change, so a reader that sees it twice saw them whole. */
static void put_up_notice(const struct lane *lane)
{
    struct notice *notice = &lane->box->notice;
    if (is_between_calls(lane) || notice->sequence == lane->end)
        return;
    notice->sequence = lane->end - 1;
    notice->signature = lane->signature;
    notice->bytes = lane->bytes;
    notice->sequence = lane->end;
}

static bool has_done_its_part(const struct lane *lane, int rank)
{
    return !sequence_before(mailbox_released(lane->links[rank].box), lane->end);
}

static bool has_died(const struct lane *lane, int rank)
{
    const struct peer *peer = lane->links[rank].peer;
    return peer && !process_lives(peer->address.owner);
}

/* A member may have left because of a death that it learnt of elsewhere, such as while the team was forming.
 * The dead rank is then the one to name. */
static bool report_loss(struct lane *lane, int rank, bool left, const char *call)
{
    for (int other = 0; left && other < lane->size; other++) {
        const struct link *link = &lane->links[other];
        if (has_died(lane, other) && link->box->lease == link->lease && !has_done_its_part(lane, other)) {
            rank = other;
            left = false;
        }
    }
    return give_up(lane, FAIL(CORALE_ERR_PEER_LOST, "rank %d %s before it finished %s", lane->team->names[rank],
                              left ? "left the team" : "died", call));
}

/* False if the member will never do its part. What says so is read before its releases are, since it may
 * finish, and even exit, in between. */
static bool examine(struct lane *lane, int rank, bool check_life, const char *call)
{
    const struct link *link = &lane->links[rank];
    const struct mailbox *standing = lane->team->blocking->links[rank].box;
    const struct notice *notice = &link->box->notice;
    bool dead = check_life && has_died(lane, rank);
    bool left = link->box->lease != link->lease;
    int fault = standing->fault;

    if (has_done_its_part(lane, rank)) {
        uint64_t wanted = lane->awaited_sequence;
        return rank != lane->awaited || !lane->awaits_post || post_arrived(post_at(link->box, wanted), wanted) ||
               watch_nothing_sent(lane, rank);
    }
    if (fault != CORALE_OK)
        return give_up(lane, FAIL((corale_status)fault, "%.*s", ERROR_TEXT_BYTES - 1, standing->fault_text));
    if (dead || left)
        return report_loss(lane, rank, left, call);
    if (is_between_calls(lane) || notice->sequence != lane->end)
        return true;
    uint64_t signature = notice->signature;
    uint64_t bytes = notice->bytes;
    return notice->sequence != lane->end || (signature == lane->signature && bytes == lane->bytes) ||
           watch_mismatch(lane, lane->bytes, rank, signature, bytes);
}

/* Asking whether a process lives is slow. Besides the awaited rank, each waiter asks about a few, going round
 * from a place of its own: the more wait, the fewer each takes, and the first to find a death tells all. */
static bool examine_members(struct lane *lane, const char *call)
{
    size_t size = (size_t)lane->size;
    size_t waiters = 0;
    for (int rank = 0; rank < lane->size; rank++)
        waiters += lane->links[rank].box->notice.sequence == lane->end;
    size_t share = min_size(divide_up(size, SWEEP), max_size(2, OVERLAP * size / (SWEEP * max_size(waiters, 1))));
    size_t first = (hash_bytes(0, &lane->rank, sizeof lane->rank) % size + lane->watch.asked) % size;
    lane->watch.asked += share;
    for (int rank = 0; rank < lane->size; rank++) {
        bool asks = rank == lane->awaited || ((size_t)rank + size - first) % size < share;
        if (rank != lane->rank && !examine(lane, rank, asks, call))
            return false;
    }
    return true;
}

static void time_out(struct lane *lane, const char *call)
{
    enum { NAMED = 16 };
    char list[NAMED * 12] = "";
    int missing = 0;
    for (int rank = 0; rank < lane->size; rank++)
        if (!has_done_its_part(lane, rank) && lane->links[rank].box->notice.sequence != lane->end && missing++ < NAMED)
            snprintf(list + strlen(list), sizeof list - strlen(list), missing > 1 ? ", %d" : "%d",
                     lane->team->names[rank]);
    uint64_t waited = lane->team->timeout / MILLISECOND;
    if (missing)
        error_set("%s timed out after %" PRIu64 " ms: rank%s %s%s not arrived", call, waited, missing > 1 ? "s" : "",
                  list,
                  missing > NAMED ? " and more have"
                  : missing > 1   ? " have"
                                  : " has");
    else
        error_set("%s timed out after %" PRIu64 " ms: all ranks of this node have arrived", call, waited);
    give_up(lane, CORALE_ERR_TIMEOUT);
}

void lane_watch(struct lane *lane)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (lane->watch.moves != lane->moves) {
        lane->watch.moves = lane->moves;
        lane->watch.since = now;
        lane->watch.due = now + INTERVAL;
    }
    if (now < lane->watch.due || team_is_broken(lane->team))
        return;
    lane->watch.due = now + INTERVAL;

    char call[CALL_TEXT];
    signature_describe(lane->signature, lane->bytes, call, sizeof call);
    if (lane->box)
        put_up_notice(lane);
    if (lane->box && !examine_members(lane, call))
        return;
    /* The extra interval lets ranks that have arrived put up their notices. */
    if (lane->team->timeout && now - lane->watch.since >= lane->team->timeout + INTERVAL)
        time_out(lane, call);
}
