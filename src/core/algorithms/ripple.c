/* Scan and exscan of long vectors: each rank folds its operand into its predecessor's prefix and passes that on, in
 * pipelined segments. The first segment visits all ranks in turn, but each rank fetches the vector only once. */
#include "core/verbs.h"

/* Leaves at->piece at the prefix that ends with this rank, if anyone needs that. */
static bool extend(struct call *call)
{
    struct lane *lane = call->lane;
    struct progress *at = &call->at;
    bool exclusive = call->collective == CORALE_EXSCAN;
    const char *prefix = receive(call, lane->rank - 1, at->step, at->length);
    if (!prefix)
        return false;
    if (exclusive) /* the fold must not spend it */
        lane->sources[0] = prefix;
    else
        set_source(call, 0, prefix, lane->rank - 1, at->step);
    lane->sources[1] = at->piece;
    char *result = exclusive ? lane->scratch : result_space(call);
    if (!(exclusive && lane->rank == lane->size - 1) && !fold(call, result, 2, at->length))
        return false;
    if (exclusive)
        take(call, lane->rank - 1, at->step, prefix, &call->out, at->offset, at->length);
    release(call, at->step);
    at->piece = result;
    return true;
}

/* The first piece delays the last rank once for every rank, and each further one costs a post. The sum is least at
 * the geometric mean of a rank's share of the vector and the bytes that could cross in the time of a post. */
static size_t best_piece(const struct call *call)
{
    enum { PER_POST = 4 * KIB, SHORTEST = 2 * KIB };
    size_t share = call->bytes / (size_t)call->lane->size;
    size_t piece = SHORT_BLOCK;
    while (piece > SHORTEST && piece * piece / PER_POST > 2 * share)
        piece /= 2;
    return even_piece(call->lane, call->bytes, divide_up(call->bytes, piece));
}

/* Behind a late rank, all others sleep, and each would have to wake the next. These rounds wake them sooner. */
static bool wake_in_rounds(struct call *call)
{
    const struct lane *lane = call->lane;
    for (uint64_t step = call->at.step; 1 << step < lane->size; call->at.step = ++step) {
        int distance = 1 << step;
        if (lane->rank + distance < lane->size && !has_posted(lane, step) &&
            !send_copy(call, step, NULL, 0, to_rank(lane->rank + distance)))
            return false;
        if (lane->rank >= distance && !receive(call, lane->rank - distance, step, 0))
            return false;
        release(call, step);
    }
    return true;
}

static bool step(struct call *call)
{
    struct progress *at = &call->at;
    const struct lane *lane = call->lane;
    BEGIN(call);
    if (lane->size > 16 && !lane->team->crowded)
        AWAIT(call, wake_in_rounds(call));
    first_segment(call, best_piece(call));
    do {
        at->piece = operand(call, at->offset, at->length);
        if (lane->rank > 0)
            AWAIT(call, extend(call));
        if (lane->rank < lane->size - 1)
            AWAIT(call, send_copy(call, at->step, at->piece, at->length, to_rank(lane->rank + 1)));
        if (call->collective == CORALE_SCAN)
            deliver(call, at->piece);
    } while (next_segment(call, 1));
    END(call);
}

/* A small team leaves its 16-bit floats narrow, and each rank would round them. */
static bool fits(const struct shape *shape)
{
    return shape->element != sizeof(uint16_t);
}

const struct algorithm algorithm_ripple = {"ripple", SCANS, step, fits};
