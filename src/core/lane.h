/* A lane is a sequence of calls with its own mailbox on every member. This is one rank's private view. */
#pragma once

#include "core/parcels.h"
#include "core/team.h"
#include "shmem/peers.h"
#include "shmem/pool.h"

/* Who may read a post: `count` ranks, or positions of `tree`, from `first`, `stride` apart. A count of
 * READERS_CHILDREN means this rank's children in `tree` when `first` is the root. One of READERS_OF_SLICE means
 * the ranks of tier `first` of `tree` whose slices of their own blocks overlap this rank's slice of the group, in a
 * segment of `stride` grains. One of READERS_OPPOSITE means the ranks opposite this one in that tier. See slicing.h. */
struct readers {
    const struct tree *tree;
    int first;
    int count;
    int stride;
    bool apart;     /* no two of them read the same byte */
    bool may_leave; /* without receiving it */
};

enum { READERS_CHILDREN = -1, READERS_OF_SLICE = -2, READERS_OPPOSITE = -3, NOBODY = -1 };

/* Where in a page a payload starts, if its buffer has room. A short one then lies in two pages, and crosses faster. And
 * users' long buffers start just after a page border, where a string move would fetch them: see copy.h. */
enum { PAYLOAD_LEAD = 3 * KIB };

/* A slot or ring buffer is held until its post's readers have released it. */
struct hold {
    uint64_t sequence;
    struct readers readers;
};

struct link {
    struct mailbox *box;
    const char *arena;
    uint64_t released; /* as far as this rank knows: a lower bound */
    uint64_t parcel;   /* the sequence of its latest post that brought one */
    uint64_t lease;
    struct peer *peer; /* NULL within this process */
};

struct kin {
    const struct tree *tree;
    struct family family;
};

enum { KIN_UP, KIN_DOWN, KIN_READERS, KINS };

/* A ring and what goes with it. */
struct equipment {
    struct pooled *ring;
    char *scratch;
    size_t chunk;
};

/* On a lane's ring: see ring.h. The outcome is the union of the ballots. */
struct vote {
    struct ballot {
        uint64_t too_large;        /* bit n: the offered ring has no posts of more than 2^n bytes */
        uint64_t long_collectives; /* the uneven ones that have had a long call since the last regular vote */
    } own, all;
    unsigned long_collectives; /* as that vote found them */
    uint64_t due;              /* the sequence from which the next may be held */
};

struct lane {
    corale_team *team;
    struct mailbox *box; /* NULL in a team of one, and in one that spans nodes */
    struct lane *local;  /* the lane that waits: itself, or under a bridge the one on this node */
    int rank;
    int size;
    uint64_t base;        /* the sequence of the current call's step 0 */
    uint64_t settled;     /* all members have released everything before this */
    uint64_t ahead_until; /* it counts as running ahead of a reader in calls before this */
    uint64_t signature;
    uint64_t bytes;
    size_t chunk;      /* the largest post */
    size_t full_chunk; /* the same, with the ring that it would like */
    struct link *links;
    const char **sources; /* room for one operand per member */
    char *scratch;        /* `chunk` private bytes */
    const struct algorithm *last_algorithm;
    uint32_t brief_below[CORALE_COLLECTIVES]; /* choices_brief_below, for calls that need no vote */
    struct hold slots[SLOTS];
    struct kin kin[KINS];

    struct pooled *ring;
    unsigned next_buffer;
    size_t to_warm; /* how much of the next buffer is worth fetching ahead */
    struct hold buffers[SLOTS];
    struct parcels parcels;

    /* What the current call waits for. Other threads may read the atomics. */
    _Atomic unsigned moves; /* changes whenever it gets further */
    _Atomic int awaited;    /* a rank, or NOBODY */
    bool awaits_post;       /* rather than a release */
    uint64_t awaited_sequence;
    uint64_t end; /* a member that has released this has done its part */
    struct {
        unsigned moves;
        size_t asked;
        uint64_t since, due;
    } watch;

    struct vote vote;
    struct equipment other;   /* what it offers during a vote, its own during a loan, and otherwise all zeros */
    struct call aside;        /* an inner call */
    struct scratch spare;     /* the current call's algorithm's */
    struct scratch workspace; /* and its reducer's */

    struct corale_request *first, *last; /* the queue */
    struct lane *next;                   /* among lanes with a queue, and later among retired ones */
    void *bridge_state;
    struct pooled *control;
    int still_open; /* once retired: the first member not yet seen closed */
};

/* What the other members need to find a mailbox. */
struct lane_address {
    uint64_t offset;
    uint64_t lease;
};

corale_status lane_take_control(size_t memory, struct placement placement, struct pooled **control);
uint64_t lane_new_lease(void);

/* Takes over `control`, also when it fails. Without one, the lane has no mailbox. */
struct lane *lane_create(corale_team *team, struct pooled *control, uint64_t lease);
struct lane_address lane_address(const struct lane *lane);
/* Takes over a use of `peer`. */
void lane_connect(struct lane *lane, int rank, struct peer *peer, struct lane_address address);
/* Local. The memory returns to the pool once every member has closed too. NULL is ignored. */
void lane_close(struct lane *lane);
/* Returns to the pool what closed lanes no longer need. */
void lanes_reap(void);

/* Forgets all posts so far, which everyone must have released. */
void lane_reset(struct lane *lane);

/* What a call's posts say. An inner call, which is always stepped, posts under the outer one's. */
INLINE uint64_t signature_of(const struct call *call)
{
    return is_stepped(call) ? call->lane->signature : call->signature;
}

INLINE uint64_t total_of(const struct call *call)
{
    return is_stepped(call) ? call->lane->bytes : call->bytes;
}

INLINE size_t lane_parcel_bytes(const struct lane *lane)
{
    return max_size(lane->chunk / 2, INLINE_BYTES);
}

INLINE char *lane_next_buffer(const struct lane *lane, size_t bytes)
{
    return lane->ring->start + lane->next_buffer * lane->chunk +
           (PAYLOAD_LEAD + bytes <= lane->chunk ? PAYLOAD_LEAD : 0);
}

/* Of a byte in this process's arena. */
INLINE uint64_t lane_place_of(const struct lane *lane, const char *address)
{
    return (uint64_t)lane->rank << PLACE_RANK_SHIFT | (uint64_t)(address - lane->team->arena) << PLACE_OFFSET_SHIFT;
}

INLINE char *lane_address_of(const struct lane *lane, uint64_t place)
{
    uint64_t offset = place % (UINT64_C(1) << PLACE_RANK_SHIFT) >> PLACE_OFFSET_SHIFT;
    return (char *)lane->links[place >> PLACE_RANK_SHIFT].arena + offset;
}

INLINE bool lane_is_ahead(const struct lane *lane)
{
    return sequence_before(lane->base, lane->ahead_until);
}

bool lane_has_released(struct lane *lane, int rank, uint64_t sequence);
bool hold_released(struct lane *lane, struct hold *hold);

/* These two block, for a brief call. False once the team is broken. */
bool lane_await_post(struct lane *lane, int rank, uint64_t sequence, size_t bytes) PRIVATE_API(lane_await_post);
bool lane_await_hold(struct lane *lane, struct hold *hold) PRIVATE_API(lane_await_hold);

INLINE bool hold_is_known_over(const struct lane *lane, const struct hold *hold)
{
    return sequence_before(hold->sequence, lane->settled) ||
           (!hold->readers.tree && hold->readers.count == 1 &&
            sequence_before(hold->sequence, lane->links[hold->readers.first].released));
}

/* Whether every post of this rank has been released. */
bool lane_is_drained(struct lane *lane);

INLINE void lane_shelve_workspace(struct lane *lane)
{
    if (UNLIKELY(lane->workspace.data))
        scratch_shelve(&lane->workspace);
}

INLINE void lane_moved(struct lane *lane)
{
    atomic_store_explicit(&lane->moves, atomic_load_explicit(&lane->moves, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

INLINE void lane_awaits(struct lane *lane, int rank, bool post, uint64_t sequence)
{
    atomic_store_explicit(&lane->awaited, rank, memory_order_relaxed);
    lane->awaits_post = post;
    lane->awaited_sequence = sequence;
}

INLINE const struct family *lane_family(struct lane *lane, int which, const struct tree *tree, int root)
{
    struct kin *kin = &lane->kin[which];
    if (kin->tree != tree || kin->family.root != root) {
        kin->tree = tree;
        tree_family(tree, root, &kin->family);
    }
    return &kin->family;
}
