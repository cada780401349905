/* One collective call on one rank: what was asked, and how far it has come. Every entry point fills in
 * the first part, then calls call_measure, and runs or queues the call. */
#pragma once

#include "core/choice.h"
#include "core/reducer.h"
#include "shmem/offer.h"

struct lane;

/* A caller's array, of int or of a 64-bit type. */
struct numbers {
    const void *at;
    bool wide;
};

INLINE ptrdiff_t number_at(struct numbers numbers, int index)
{
    return numbers.wide ? ((const ptrdiff_t *)numbers.at)[index] : ((const int *)numbers.at)[index];
}

/* Of those from `first` up to `end`. A negative one counts as above PTRDIFF_MAX. */
INLINE size_t numbers_largest(struct numbers numbers, int first, int end)
{
    size_t largest = 0;
    for (int i = first; i < end; i++)
        largest = max_size(largest, (size_t)number_at(numbers, i));
    return largest;
}

/* As corale_buffer. The arrays are read only where has_counts(), and `types` only by alltoallw. */
struct side {
    const void *base;
    const corale_type *type;
    size_t count; /* with `counts`, the largest of them */
    struct numbers counts;
    struct numbers offsets;
    const corale_type *const *types;
};

/* The place of a sender, or of a receiver, in a pairwise exchange. */
struct turn {
    size_t piece;
    int round;
    int key; /* says who meets in the round: see deal.h */
};

/* What a step function keeps while it waits. The first seven start at zero. */
struct progress {
    int resume;      /* see AWAIT */
    int received;    /* sources heard from in this step */
    uint64_t step;   /* numbers the call's posts; the two ends of a post agree on it */
    size_t offset;   /* of the current segment */
    uint64_t echoes; /* bit i: the next fold also writes its result over lane->sources[i] */
    uint64_t far;    /* bit i: another rank wrote lane->sources[i] */
    size_t carried;  /* blocks up to this size go on trays, not in streams */
    uint64_t place;  /* of the claimed post */
    size_t length;
    size_t segment;
    const char *piece; /* the segment of this rank's operand */
    char *result;
    const struct family *family;
    int index;
    bool more;
    bool overlapped; /* one of its sources may not have finished the earlier calls */
    bool all_given, swapping, answer_due;
    size_t cursor;
    size_t grain;         /* see slicing.h */
    size_t longest_start; /* of the longest block of a reduce-scatter */
    struct turn giving, taking;
    struct offer offer; /* the latest that this rank has made or received */
    size_t missing;     /* the bytes before those that have been fetched from the offer */
};

/* What an entry point that inlines a call promises. As a constant, it strips the verbs down: see brief.h. */
enum pace {
    PACE_STEPPED, /* nothing */
    PACE_BRIEF,   /* the verbs may wait, and each transfer is one post */
    PACE_TINY,    /* and every post fits a slot */
    PACE_EAGER,   /* the same, but the verbs fail where they would wait */
    PACE_EARLY,   /* it only posts, without waiting, and its steps count from an earlier call's: see early.h */
};

enum phase { PHASE_OPENING, PHASE_RUNNING, PHASE_LENDING };

/* brief.c copies the fields before `lane` one by one. */
struct call {
    corale_collective collective;
    int root; /* 0 where there is none; -1 in the bcast that announces it */
    bool in_place;
    bool plain;             /* a promise that all its types are; as a constant, it spares the checks */
    struct side send, recv; /* see uses_send and uses_recv; an in-place call's other side is not read */
    struct reducer reducer; /* the caller sets `op` */

    /* Set by call_measure. */
    size_t bytes;     /* the vector of a bcast or reduction, one block of the even BLOCKWISE, else 0 */
    struct block in;  /* this rank's operand, or its block of a gather */
    struct block out; /* where its result, or its block of a scatter, goes */
    size_t out_start; /* where `out` begins in the reduced vector */
    uint64_t signature;

    struct lane *lane;
    const struct algorithm *algorithm;
    enum phase phase;
    enum pace pace;
    bool inner; /* it runs inside another call of the lane, and posts under that call's signature */
    bool lends; /* peers may read the user's shared buffers directly */
    bool lent;  /* or offered, or borrowed a ring: the call lasts until its posts are released */
    struct progress at;
    corale_type widened;
};

INLINE bool is_stepped(const struct call *call)
{
    return call->pace == PACE_STEPPED;
}

INLINE bool is_tiny(const struct call *call)
{
    return call->pace == PACE_TINY || call->pace == PACE_EAGER;
}

INLINE bool may_wait(const struct call *call)
{
    return call->pace == PACE_BRIEF || call->pace == PACE_TINY;
}

/* `count` elements of a side, from element `first` on. */
INLINE struct block side_range(const struct call *call, const struct side *side, ptrdiff_t first, size_t count)
{
    const corale_type *type = side->type;
    if (call->plain)
        return block_of_bytes(displace(side->base, first * (ptrdiff_t)type->size), count * type->size);
    return block_of(displace(side->base, first * type->extent), count, type);
}

/* The block for `rank` of a side that has one for each. */
INLINE struct block side_block_as(const struct call *call, corale_collective collective, const struct side *side,
                                  int rank)
{
    if (!has_counts(collective))
        return side_range(call, side, (ptrdiff_t)side->count * rank, side->count);
    size_t count = (size_t)number_at(side->counts, rank);
    if (count == 0)
        return block_of_bytes(NULL, 0);
    ptrdiff_t offset = number_at(side->offsets, rank);
    if (collective == CORALE_ALLTOALLW)
        return block_of(displace(side->base, offset), count, side->types[rank]);
    return side_range(call, side, offset, count);
}

INLINE struct block side_block(const struct call *call, const struct side *side, int rank)
{
    return side_block_as(call, call->collective, side, rank);
}

/* The two ends of the block that `rank`, this one, sends to itself. */
INLINE struct block own_source(const struct call *call, corale_collective collective, int rank)
{
    return send_has_blocks(collective) ? side_block_as(call, collective, &call->send, rank) : call->in;
}

INLINE struct block own_destination(const struct call *call, corale_collective collective, int rank)
{
    return is_one_of(collective, REDUCTIONS | SCATTERS) ? call->out
                                                        : side_block_as(call, collective, &call->recv, rank);
}

/* Fills in a call on plain bytes: a bcast of `recv`, or a collective with `bytes` in each block. */
INLINE void call_on_bytes(struct call *call, corale_collective collective, const void *send, void *recv, size_t bytes,
                          int root)
{
    call->collective = collective;
    call->root = root;
    call->in_place = call->plain = false;
    call->send = (struct side){.base = send, .type = CORALE_BYTE, .count = bytes};
    call->recv = (struct side){.base = recv, .type = CORALE_BYTE, .count = bytes};
}

/* A call with nothing to move takes no sequence number and need not be run: hosts drop some of these
 * before corale sees them. */
INLINE bool call_is_empty(const struct call *call)
{
    return call->bytes == 0 && !is_one_of(call->collective, UNEVEN | ONLY(CORALE_BARRIER));
}

/* Writes "allreduce(sum, 8 bytes)" or the like. */
void signature_describe(uint64_t signature, uint64_t bytes, char *text, size_t room);
