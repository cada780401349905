#include "rehearsal.h"

#include "probe.h"

#include <string.h>
#include <sys/param.h>

enum {
    ROOT = 0,
    LINE = 64,
    PIECE = 32 << 10,       /* staging reuses this much, so it stays in cache */
    PREFETCHED = 3 << 10,   /* a core can await about this much */
    LONGEST_AREA = 4 << 20, /* more would come from main memory, and a ring does not */
};

struct duties {
    size_t staged, kept, fetched;
};

/* Memory that is gone through in circles. */
struct circle {
    unsigned char *start;
    size_t bytes, at;
};

/* Whatever the cell's teams, one rank of the job acts as the root. This names it to a workload, or nobody. */
static int root_for(const struct workload *load, int rank)
{
    return rank == ROOT ? load->rank : -1;
}

static struct duties duties_of(const struct workload *load, int rank, int ranks)
{
    const struct cell *cell = load->cell;
    const struct traits *traits = load->traits;
    bool scans = cell->collective == CORALE_SCAN || cell->collective == CORALE_EXSCAN;
    bool gives = traits->rooted ? (rank == ROOT) == (traits->rooted == FROM_ROOT) : !scans || rank < ranks - 1;
    bool takes = traits->rooted ? !gives : !scans || rank > 0;
    bool keeps = (traits->send == BLOCK_PER_RANK || traits->recv == BLOCK_PER_RANK) && !traits->reduces &&
                 (!traits->rooted || rank == ROOT) && !workload_in_place(load, root_for(load, rank));
    size_t block = cell_bytes(cell);
    size_t crossing = cell_crossing_bytes(cell, ranks);
    /* An allreduce can write half of what it sends over what it has fetched. */
    size_t sent = cell->collective == CORALE_ALLREDUCE ? crossing / 2
                  : traits->send == BLOCK_PER_RANK     ? block * (size_t)(load->ranks - 1)
                                                       : block;
    /* Uneven blocks may be shorter than the cell's, or empty. Even a barrier gives and takes a flag. */
    size_t input = traits->send == NO_BLOCK ? load->recv_bytes : load->send_bytes;
    size_t operands = traits->reduces ? (size_t)load->ranks : 1;
    return (struct duties){gives ? MAX(MIN(sent, input), 1) : 0, keeps ? MIN(block, MIN(input, load->recv_bytes)) : 0,
                           takes ? MAX(MIN(crossing, operands * load->recv_bytes), 1) : 0};
}

/* Copies up to a piece of `left` bytes, and counts them off. */
static void copy_piece(struct circle *to, struct circle *from, size_t *left)
{
    size_t bytes = MIN(MIN(*left, PIECE), MIN(to->bytes - to->at, from->bytes - from->at));
    if (!bytes)
        return;
    probe_copy(to->start + to->at, from->start + from->at, bytes);
    to->at = to->at + bytes < to->bytes ? to->at + bytes : 0;
    from->at = from->at + bytes < from->bytes ? from->at + bytes : 0;
    *left -= bytes;
}

/* A buffer may be empty, but has room beyond its end. */
static struct circle circle_of(unsigned char *start, size_t bytes)
{
    return (struct circle){start, MAX(bytes, 1)};
}

static struct circle area_of(struct board *board, int rank, size_t bytes)
{
    size_t room = PROBE_BYTES / (size_t)board->ranks / PIECE * PIECE;
    return circle_of(board->probe + (size_t)rank * room, MIN(bytes, MIN(room, LONGEST_AREA)));
}

int64_t rehearse(struct member *member, const struct workload *load)
{
    static _Alignas(LINE) unsigned char ring[PIECE];
    struct board *board = member->board;
    struct duties left = duties_of(load, member->rank, board->ranks);
    size_t crossing = cell_crossing_bytes(load->cell, board->ranks);
    int root = root_for(load, member->rank);
    int writer = load->traits->rooted == FROM_ROOT ? ROOT : (member->rank + board->ranks - 1) % board->ranks;
    struct circle own = area_of(board, member->rank, crossing);
    struct circle far = area_of(board, writer, crossing);
    struct circle staging = circle_of(ring, sizeof ring);
    struct circle out = circle_of(load->recv, load->recv_bytes);
    struct circle in = workload_input_is_in_recv(load, root) ? out : circle_of(load->send, load->send_bytes);
    struct circle kept = in;
    if (load->traits->send == BLOCK_PER_RANK && left.staged < in.bytes)
        kept.at = left.staged;

    if (left.staged)
        memset(own.start, (int)member->meetings, own.bytes);
    workload_produce(load, (size_t)member->meetings, root);
    int64_t start = board_meet(member);
    for (size_t at = 0; at < MIN(left.fetched, PREFETCHED); at += LINE)
        __builtin_prefetch(far.start + at);
    while (left.staged || left.kept || left.fetched) {
        copy_piece(&staging, &in, &left.staged);
        copy_piece(&out, &kept, &left.kept);
        copy_piece(&out, &far, &left.fetched);
    }
    int64_t end = now_ns();
    board_meet(member);
    return end - start;
}
