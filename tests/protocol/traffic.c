#include "protocol/traffic.h"

#include "core/team.h"
#include "protocol/machine.h"
#include "support/job.h"

#include <corale_lab.h>

#include <math.h>
#include <stdlib.h>

/* The latencies are round assumptions of the right order for such machines. */
const struct machine_kind epyc = {"epyc", "package:2 numa:4 l3:4 core:8 pu:1", {220, 110, 100, 25}};
const struct machine_kind xeon = {"xeon", "package:2 l3:1 numa:2 core:64 pu:1", {140, 70, 55, 55}};

enum { WORD = 64, WORDS = MAX_RANKS / WORD };

struct set {
    uint64_t bits[WORDS];
};

struct moment {
    double fetches, ns;
};

struct line {
    struct set holders;
    uint64_t call; /* the times are of this call */
    struct moment written;
    double served_until;
};

struct rank {
    struct seat seat;
    struct set neighbours[LEVELS];
    struct moment now;
    double polled, fetched;
    struct line *polling; /* counts as fetched unless the rank stalls next */
    const struct line *latest[2];
};

static struct {
    const struct machine_kind *kind;
    corale_collective collective;
    size_t bytes;
    char *buffers;   /* all ranks use them, since their content does not matter */
    const int *grid; /* of a halo exchange; else NULL */
    ptrdiff_t offsets[MAX_RANKS];
    int size;
    uint64_t call;
    struct rank ranks[MAX_RANKS];
    double entering[LEVELS][MAX_RANKS];
    struct traffic total;
} count;

static bool has(const struct set *set, int rank)
{
    return set->bits[rank / WORD] >> rank % WORD & 1;
}

static void add(struct set *set, int rank)
{
    set->bits[rank / WORD] |= UINT64_C(1) << rank % WORD;
}

static bool overlap(const struct set *a, const struct set *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < WORDS; i++)
        common |= a->bits[i] & b->bits[i];
    return common;
}

/* Returns the latency. */
static double cross_borders(const struct rank *reader, const struct line *line)
{
    int outermost = LEVELS;
    for (int level = LEVELS - 1; level >= 0; level--)
        if (!overlap(&line->holders, &reader->neighbours[level])) {
            count.entering[level][reader->seat.in[level]] += LINE;
            outermost = level;
        }
    return count.kind->latency[outermost];
}

static void enter_call(struct line *line)
{
    if (line->call != count.call)
        *line = (struct line){line->holders, count.call};
}

/* The model of time: a line arrives one latency after it was written, at the earliest. A rank overlaps the
 * fetches of 3 flags, or of 10 lines of a stream once that has started. A line serves a reader every 6 ns. */
static void fetch(int rank, struct line *line, bool is_flag)
{
    struct rank *reader = &count.ranks[rank];
    if (has(&line->holders, rank))
        return;
    enter_call(line);
    double latency = cross_borders(reader, line);
    bool streams = !is_flag && has(&line[-1].holders, rank);
    line->served_until = fmax(line->served_until, line->written.ns) + 6;
    reader->now.ns = fmax(reader->now.ns + latency / (streams ? 10 : 3), line->served_until + latency);
    reader->now.fetches = fmax(reader->now.fetches, line->written.fetches) + 1;
    reader->polled += is_flag;
    reader->fetched += LINE;
    add(&line->holders, rank);
}

static void finish_poll(int rank)
{
    struct rank *reader = &count.ranks[rank];
    if (reader->polling)
        fetch(rank, reader->polling, true);
    reader->polling = NULL;
}

static void store(int rank, struct line *line)
{
    struct rank *writer = &count.ranks[rank];
    if (line != writer->latest[0] && line != writer->latest[1])
        writer->now.ns += 2;
    writer->latest[1] = line != writer->latest[0] ? writer->latest[0] : writer->latest[1];
    writer->latest[0] = line;
    *line = (struct line){.call = count.call, .written = writer->now};
    add(&line->holders, rank);
}

static void on_access(int rank, void *line, size_t start, size_t end, bool write)
{
    (void)start;
    (void)end;
    finish_poll(rank);
    if (write)
        store(rank, line);
    else
        fetch(rank, line, false);
}

static void on_atomic(int rank, void *line, size_t start, memory_order order, bool write)
{
    if (write) {
        on_access(rank, line, start, start, true);
    } else if (order != memory_order_relaxed) { /* a relaxed load is of the rank's own bell */
        if (count.ranks[rank].polling != line)  /* a second look does not show that the first succeeded */
            finish_poll(rank);
        count.ranks[rank].polling = line;
    }
}

static void on_stall(int rank)
{
    count.ranks[rank].polling = NULL;
}

static void start_call(void)
{
    count.call++;
    memset(count.entering, 0, sizeof count.entering);
    for (struct rank *rank = count.ranks; rank < count.ranks + count.size; rank++) {
        rank->now = (struct moment){0};
        rank->polled = rank->fetched = 0;
    }
}

/* Links into an L3 cache carry at most 40 GB/s in the model, and into a package 100 GB/s. */
static void add_call(double weight)
{
    struct traffic call = {0};
    for (const struct rank *rank = count.ranks; rank < count.ranks + count.size; rank++) {
        call.path = fmax(call.path, rank->now.fetches);
        call.model_ns = fmax(call.model_ns, rank->now.ns);
        call.polled = fmax(call.polled, rank->polled);
        call.fetched = fmax(call.fetched, rank->fetched);
    }
    for (int level = 0; level < LEVELS; level++) {
        for (int object = 0; object < count.size; object++) {
            count.total.crossing[level] += weight * count.entering[level][object];
            call.most_entering[level] = fmax(call.most_entering[level], count.entering[level][object]);
        }
        count.total.most_entering[level] += weight * call.most_entering[level];
    }
    double links =
        fmax(count.kind == &epyc ? call.most_entering[LEVEL_L3] / 40 : 0, call.most_entering[LEVEL_PACKAGE] / 100);
    count.total.path += weight * call.path;
    count.total.polled += weight * call.polled;
    count.total.fetched += weight * call.fetched;
    count.total.model_ns += weight * fmax(call.model_ns, links);
}

static bool are_neighbours(int a, int b)
{
    int steps = 0;
    for (const int *side = count.grid; *side; a /= *side, b /= *side, side++) {
        int distance = abs(a % *side - b % *side);
        steps += distance < *side - distance ? distance : *side - distance;
    }
    return steps == 1;
}

/* Small calls are averaged over a round of the slots, in which acknowledgements are read at least once. */
static void run_calls(corale_team *team)
{
    size_t side = count.bytes * (size_t)count.size;
    size_t counts[MAX_RANKS];
    for (int rank = 0; rank < count.size; rank++)
        counts[rank] = !count.grid || are_neighbours(team->rank, rank) ? count.bytes / 8 : 0;
    corale_buffer buffer = {count.buffers, CORALE_UINT64, count.bytes / 8, counts, count.offsets};
    corale_call call = {count.collective, buffer, buffer, CORALE_SUM, count.size / 3};
    int calls = count.bytes <= 64 ? SLOTS : 1;
    call.recv.data = count.buffers + side;
    team->spends = false;
    for (int i = -calls; i < calls; i++) {
        REQUIRE_OK(corale_run(team, &call));
        finish_poll(team->rank);
        machine_meet();
        if (team->rank == 0) {
            add_call(i < 0 ? 0 : 1.0 / calls);
            start_call();
        }
        machine_meet();
    }
    count.total.algorithm = corale_team_last_algorithm(team);
}

static void take_seats(void)
{
    for (int rank = 0; rank < count.size; rank++)
        count.ranks[rank] = (struct rank){.seat = topology_core_seat(rank)};
    for (struct rank *rank = count.ranks; rank < count.ranks + count.size; rank++)
        for (int other = 0; other < count.size; other++)
            for (int level = 0; level < LEVELS; level++)
                if (rank->seat.in[level] == count.ranks[other].seat.in[level])
                    add(&rank->neighbours[level], other);
}

struct traffic traffic_count(const struct machine_kind *kind, int ranks, corale_collective collective, size_t bytes)
{
    static const struct observer observer = {sizeof(struct line), on_access, on_atomic, on_stall};
    REQUIRE_OK(corale_set("topology", kind->topology));
    REQUIRE_OK(corale_set("crowded", "no"));
    count.kind = kind;
    count.collective = collective;
    count.bytes = bytes;
    count.size = ranks;
    count.buffers = must_allocate(2 * (size_t)ranks, bytes);
    for (int rank = 0; rank < ranks; rank++)
        count.offsets[rank] = rank * (ptrdiff_t)(bytes / 8);
    count.total = (struct traffic){0};
    take_seats();
    machine_run(&(struct simulation){ranks, run_calls, &observer});
    free(count.buffers);
    return count.total;
}

struct traffic traffic_count_halo(const struct machine_kind *kind, const int *grid, size_t bytes)
{
    int ranks = 1;
    for (const int *side = count.grid = grid; *side; side++)
        ranks *= *side;
    struct traffic traffic = traffic_count(kind, ranks, CORALE_ALLTOALLV, bytes);
    count.grid = NULL;
    return traffic;
}
