/* Scan and exscan by recursive doubling at the team's radix, in pipelined segments. After the round of
 * span s, a rank holds the fold of the s * radix ranks that end with it. An exscan's first round looks one
 * rank further down instead of at itself; rank 0 then holds nothing. */
#include "core/verbs.h"

struct round {
    int span;
    int reach;  /* how many posts, `span` apart, a rank takes at most */
    int lowest; /* the first rank that holds anything */
    bool first;
};

INLINE struct round round_of(const struct call *call)
{
    bool first = call->at.index == 1;
    bool exclusive = call->collective == CORALE_EXSCAN;
    return (struct round){call->at.index, call->lane->team->radix - !(first && exclusive), exclusive && !first, first};
}

INLINE int within_reach(struct round round, int distance)
{
    int count = round.first ? distance : distance / round.span;
    return count < round.reach ? count : round.reach;
}

INLINE bool pass_on(struct call *call, struct round round)
{
    const struct progress *at = &call->at;
    int rank = call->lane->rank;
    struct readers readers = {NULL, rank + round.span, within_reach(round, call->lane->size - 1 - rank), round.span};
    readers.apart = readers.count == 1;
    if (readers.count == 0 || rank < round.lowest)
        return true;
    return round.first ? send_block(call, at->step, &call->in, at->offset, at->length, readers)
                       : send_copy(call, at->step, at->piece, at->length, readers);
}

INLINE bool take_in(struct call *call, struct round round)
{
    struct lane *lane = call->lane;
    struct progress *at = &call->at;
    int count = lane->rank < round.lowest ? 0 : within_reach(round, lane->rank - round.lowest);
    bool own_too = !round.first || call->collective == CORALE_SCAN;
    for (int i = at->received; i < count; at->received = ++i) {
        int rank = lane->rank - (count - i) * round.span;
        if (!set_source(call, i, receive(call, rank, at->step, at->length), rank, at->step))
            return false;
    }
    if (count > 0) {
        if (own_too)
            lane->sources[count++] = at->piece;
        if (!fold(call, at->result, count, at->length))
            return false;
        at->piece = at->result;
    }
    release(call, at->step);
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct lane *lane = call->lane;
    BEGIN(call);
    first_segment(call, piece_size(lane, call->bytes));
    do {
        at->piece = operand(call, at->offset, at->length);
        at->result = result_space(call);
        for (at->index = 1; at->index < lane->size; at->index *= lane->team->radix, at->step++) {
            AWAIT(call, pass_on(call, round_of(call)));
            AWAIT(call, take_in(call, round_of(call)));
        }
        deliver(call, at->piece);
    } while (next_segment(call, 0));
    END(call);
}

const struct algorithm algorithm_doubling = {"doubling", SCANS, step, NULL};
