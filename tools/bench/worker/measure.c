/* The one measuring loop. docs/bench.md describes the method. */
#include "measure.h"

#include "backend.h"
#include "probe.h"
#include "rehearsal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The root rotates among a few ranks only, so that the warm-up can visit them all. */
enum { ROOTS = 4, WARM_UPS = 5, MIN_SAMPLES = 11, BATCH = 2 * ROOTS, SLACK_BYTES = 4 * MAX_EXTENT };
enum { MOST_REHEARSALS = 41 };

struct trial {
    struct member *member;
    struct workload load;
    void *buffers[2];
    size_t calls;
    bool wrong;
    int64_t samples[MAX_SAMPLES];
};

/* Hosts may assume that an operand is aligned for its type, so operands miss only the wider alignments. */
static unsigned char *take_buffer(struct trial *trial, size_t index, size_t bytes)
{
    const struct workload *load = &trial->load;
    struct board *board = trial->member->board;
    size_t step = load->traits->reduces ? element_extent(load->cell->basic) : 1;
    size_t shift = load->cell->corner == CORNER_MISALIGNED ? (2 * index + 1) * step : 0;
    bytes += SLACK_BYTES;
    unsigned char *buffer = board->shared_buffers ? backend_alloc_shared(bytes) : malloc(bytes);
    if (!buffer)
        board_fail(board, "no memory for a buffer of %zu bytes", bytes);
    trial->buffers[index] = memset(buffer, 0x55, bytes);
    return buffer + shift;
}

static int next_root(struct trial *trial)
{
    int ranks = trial->load.ranks;
    int roots = trial->load.cell->form == FORM_PERSISTENT ? 1 : ranks < ROOTS ? ranks : ROOTS;
    return (int)(++trial->calls % (size_t)roots) * ranks / roots;
}

/* From the instant at which the last rank enters a call until this one has left it. */
static int64_t sample_one_call(struct trial *trial)
{
    struct member *member = trial->member;
    const struct workload *load = &trial->load;
    int root = next_root(trial);
    int64_t delay = load->cell->corner == CORNER_LATE ? member->board->late_ns : 0;
    bool late = delay && member->rank == (int)(trial->calls / ROOTS % (size_t)member->board->ranks);
    workload_produce(load, trial->calls, root);
    int64_t start = board_meet(member) + delay;
    while (late && now_ns() < start)
        ;
    backend_call(load, root);
    int64_t end = now_ns();
    board_meet(member); /* a check must not compete with a peer's call */
    trial->wrong |= !workload_is_right(load, trial->calls, root);
    return end - start;
}

static int64_t sample_batch(struct trial *trial)
{
    int64_t start = now_ns();
    for (int i = 0; i < BATCH; i++) {
        int root = next_root(trial);
        workload_produce(&trial->load, trial->calls, root);
        backend_call(&trial->load, root);
        trial->wrong |= !workload_is_right(&trial->load, trial->calls, root);
    }
    return (now_ns() - start) / BATCH;
}

static bool is_batched(const struct trial *trial)
{
    return trial->member->board->crowded || trial->load.cell->corner == CORNER_BACK_TO_BACK;
}

static void take_samples(struct trial *trial, size_t count)
{
    for (size_t i = 0; i < count; i++)
        trial->samples[i] = is_batched(trial) ? sample_batch(trial) : sample_one_call(trial);
}

/* Returns the number of samples that fit the cell's time, as rank 0 sees it. */
static size_t warm_up(struct trial *trial)
{
    struct board *board = trial->member->board;
    size_t count = is_batched(trial) ? 1 : WARM_UPS;
    take_samples(trial, count);
    int64_t start = board_meet(trial->member);
    take_samples(trial, count);
    double fit = board->cell_ns * (double)count / (double)(board_meet(trial->member) - start);
    double least = is_batched(trial) ? 3 : MIN_SAMPLES;
    if (trial->member->rank == 0)
        board->planned_samples.value = (int64_t)(fit < least ? least : fit > MAX_SAMPLES ? MAX_SAMPLES : fit);
    board_meet(trial->member);
    return (size_t)board->planned_samples.value;
}

/* All ranks call it. Rank 0 gets the slowest rank's time for each sample. */
static void find_slowest(const struct trial *trial, size_t count, double *slowest)
{
    struct board *board = trial->member->board;
    for (size_t i = 0; i < count; i++)
        for (int64_t seen = board->slowest[i]; seen < trial->samples[i];)
            if (atomic_compare_exchange_weak(&board->slowest[i], &seen, trial->samples[i]))
                break;
    board_meet(trial->member);
    for (size_t i = 0; i < count; i++)
        slowest[i] = trial->member->rank == 0 ? (double)atomic_exchange(&board->slowest[i], 0) : 0;
}

static void summarise(const struct trial *trial, size_t count, struct timing *timing)
{
    struct board *board = trial->member->board;
    double slowest[MAX_SAMPLES];
    if (trial->wrong)
        board->wrong.value = 1;
    find_slowest(trial, count, slowest);
    if (trial->member->rank != 0)
        return;
    timing->outcome = atomic_exchange(&board->wrong.value, 0) ? OUTCOME_WRONG : OUTCOME_TIMED;
    timing->samples = (int)count;
    timing->median_ns = quantile(slowest, count, 0.5);
    timing->p99_ns = quantile(slowest, count, 0.99);
    const char *algorithm = backend_algorithm(&trial->load);
    snprintf(timing->algorithm, sizeof timing->algorithm, "%s", algorithm ? algorithm : "");
}

/* Even a barrier must fetch a flag. */
static void find_floors(struct trial *trial, size_t samples, struct timing *timing)
{
    struct member *member = trial->member;
    size_t bytes = cell_crossing_bytes(trial->load.cell, member->board->ranks) ?: sizeof(int64_t);
    timing->local_gbps = probe_copy_gbps(member, 0, bytes);
    timing->cross_gbps = probe_copy_gbps(member, 1, bytes);
    timing->floor_ns = (double)bytes / timing->cross_gbps;

    double slowest[MOST_REHEARSALS];
    size_t count = MIN(samples, MOST_REHEARSALS);
    for (size_t i = 0; i < count; i++)
        trial->samples[i] = rehearse(member, &trial->load);
    find_slowest(trial, count, slowest);
    timing->private_floor_ns = quantile(slowest, count, 0.5);
}

static struct timing time_open_cell(struct trial *trial)
{
    struct member *member = trial->member;
    bool probed = !member->board->crowded && member->board->ranks > 1;
    struct timing timing = {0};
    size_t count = warm_up(trial);
    if (probed)
        timing.line_ns = probe_line_ns(member);
    take_samples(trial, count);
    summarise(trial, count, &timing);
    if (probed && member->board->floors)
        find_floors(trial, count, &timing);
    double line_after = probed ? probe_line_ns(member) : 0;
    timing.moved = line_after > SAME_DISTANCE * timing.line_ns || timing.line_ns > SAME_DISTANCE * line_after;
    return timing;
}

static struct timing time_cell(struct trial *trial, const struct cell *cell)
{
    struct board *board = trial->member->board;
    struct workload *load = &trial->load;
    workload_init(load, cell, trial->member->rank, board->ranks);
    load->send = take_buffer(trial, 0, load->send_bytes);
    load->recv = take_buffer(trial, 1, load->recv_bytes);
    trial->wrong = false;
    backend_open(load);
    struct timing timing = time_open_cell(trial);
    backend_close();
    for (size_t i = 0; i < LENGTH_OF(trial->buffers); i++)
        (board->shared_buffers ? backend_free_shared : free)(trial->buffers[i]);
    return timing;
}

void measure_cells(struct member *member)
{
    struct board *board = member->board;
    struct trial *trial = calloc(1, sizeof *trial);
    if (!trial)
        board_fail(board, "out of memory");
    trial->member = member;
    board->began.value = 1;
    for (size_t i = 0; i < board->count; i++) {
        const struct cell cell = board->cells[i];
        struct timing timing = backend_offers(&cell) ? time_cell(trial, &cell) : (struct timing){OUTCOME_UNSUPPORTED};
        if (member->rank == 0) {
            board->timings[i] = timing;
            board->done.value++;
        }
    }
    board_meet(member);
    free(trial);
}
