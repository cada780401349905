/* Any reduction of large elements, one at a time and with as few calls of the op in a row as can be.
 *
 * In the round of span s, a rank passes what it holds to the one s above, which folds it in. In a scan every rank does;
 * otherwise only those do whose result the top rank needs. A last round takes the result to where it is wanted. An
 * element travels in pieces, and a rank has room for two in private memory. */
#include "core/algorithms/shares.h"

/* A rank's part in a round. */
struct hop {
    int writer; /* or NOBODY */
    struct readers readers;
    bool forwards; /* it gives what it takes */
};

/* Ranks stand in their order, which a commutative op allows to turn until the root is on top. */
static int top_of(const struct call *call)
{
    return call->collective == CORALE_REDUCE && call->reducer.op.commutative ? call->root : call->lane->size - 1;
}

static int below_top(const struct call *call)
{
    return (top_of(call) - call->lane->rank + call->lane->size) % call->lane->size;
}

static struct hop hop_by(const struct call *call, int span, bool takes, bool gives)
{
    int rank = call->lane->rank;
    int size = call->lane->size;
    return (struct hop){takes && below_top(call) + span < size ? (rank - span + size) % size : NOBODY,
                        gives && below_top(call) >= span ? to_rank((rank + span) % size) : (struct readers){0}};
}

static int owner_of_element(const struct call *call)
{
    if (call->collective == CORALE_REDUCE)
        return call->root;
    int rank = 0;
    for (size_t end = share_bytes(call, 0); end <= call->at.offset; end += share_bytes(call, rank))
        rank++;
    return rank;
}

static struct hop last_hop(const struct call *call)
{
    struct lane *lane = call->lane;
    int top = top_of(call);
    if (is_one_of(call->collective, SCANS))
        return hop_by(call, 1, call->collective == CORALE_EXSCAN, call->collective == CORALE_EXSCAN);
    if (call->collective == CORALE_ALLREDUCE) {
        const struct tree *tree = lane->team->fan_out;
        const struct family *family = lane_family(lane, KIN_DOWN, tree, top);
        return (struct hop){family->parent, family->members > 1 ? to_children(tree, family) : (struct readers){0},
                            lane->rank != top};
    }
    int owner = owner_of_element(call);
    if (owner != top && lane->rank == top)
        return (struct hop){NOBODY, to_rank(owner)};
    return (struct hop){owner != top && lane->rank == owner ? top : NOBODY};
}

/* at->index is the span. */
static struct hop hop_of(const struct call *call)
{
    int span = call->at.index;
    int place = below_top(call) % (2 * span);
    bool scans = is_one_of(call->collective, SCANS);
    return span < call->lane->size ? hop_by(call, span, scans || place == 0, scans || place == span) : last_hop(call);
}

static size_t piece_bytes(const struct call *call)
{
    return min_size(piece_size(call->lane, call->at.length), call->at.length - call->at.cursor);
}

static bool give_piece(struct call *call, const char *element, struct readers readers)
{
    return !readers.count || send_copy(call, call->at.step, element + call->at.cursor, piece_bytes(call), readers);
}

static bool take_piece(struct call *call, char *element, int writer)
{
    const struct progress *at = &call->at;
    if (writer == NOBODY)
        return true;
    const char *piece = receive(call, writer, at->step, piece_bytes(call));
    if (!piece)
        return false;
    take(call, writer, at->step, piece, &(struct block){element, at->length}, at->cursor, piece_bytes(call));
    release(call, at->step);
    return true;
}

/* The element that has come in, or else the other one that there is room for. */
static char *room_for(const struct call *call, bool incoming)
{
    char *first = call->lane->spare.data;
    return (call->at.piece == first) == incoming ? first + round_up(call->reducer.element, LINE) : first;
}

/* An op accumulates into its right operand. Where the order is free, that is the one that needs no copy. */
static bool fold_in(struct call *call)
{
    bool commutes = call->reducer.op.commutative;
    char *result = room_for(call, commutes);
    call->lane->sources[commutes] = room_for(call, true);
    call->lane->sources[!commutes] = call->at.piece;
    call->at.piece = result;
    return fold(call, result, 2, call->at.length);
}

/* at->piece is what this rank holds. */
static bool step(struct call *call)
{
    struct lane *lane = call->lane;
    struct progress *at = &call->at;
    if (!scratch_fit(&lane->spare, 2 * round_up(call->reducer.element, LINE)))
        return watch_out_of_memory(lane);
    struct hop hop = at->resume ? hop_of(call) : (struct hop){0};
    BEGIN(call);
    first_segment(call, call->reducer.element);
    do {
        at->piece = call->in.type ? lane->spare.data : displace(call->in.base, (ptrdiff_t)at->offset);
        if (call->in.type)
            block_read(&call->in, at->offset, at->length, lane->spare.data);
        for (at->index = 1; at->index / 2 < lane->size; at->index *= 2) {
            hop = hop_of(call);
            for (at->cursor = 0; at->cursor < at->length; at->cursor += piece_bytes(call), at->step++) {
                AWAIT(call, hop.forwards || give_piece(call, at->piece, hop.readers));
                AWAIT(call, take_piece(call, room_for(call, true), hop.writer));
                AWAIT(call, !hop.forwards || give_piece(call, room_for(call, true), hop.readers));
            }
            if (hop.writer != NOBODY && at->index >= lane->size)
                at->piece = room_for(call, true);
            else if (hop.writer != NOBODY && !fold_in(call))
                return false;
        }
        deliver(call, at->piece);
    } while (next_segment(call, 0));
    scratch_shelve(&lane->spare);
    END(call);
}

const struct algorithm algorithm_relay = {"relay", REDUCTIONS, step, NULL};
