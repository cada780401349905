/* The memory that the command shares with the ranks of one job. It carries their orders and their results,
 * and they meet on it, so that the measuring never relies on the library that is measured. */
#pragma once

#include "cell.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum { MAX_RANKS = 1024, MAX_CELLS = 65536, MAX_SAMPLES = 4000, LINE_BATCHES = 15, PROBE_BYTES = 64 << 20 };
enum { UNBOUND = -1 };

/* The largest quotient of two line latencies that count as equal. */
#define SAME_DISTANCE 1.35

enum outcome { OUTCOME_PENDING, OUTCOME_TIMED, OUTCOME_UNSUPPORTED, OUTCOME_TOO_LARGE, OUTCOME_WRONG, OUTCOME_FAILED };

struct timing {
    enum outcome outcome;
    int samples;
    double median_ns, p99_ns;
    double line_ns; /* between ranks 0 and 1; 0 if they share a CPU */
    bool moved;     /* the line latency changed during the cell, as it does when a virtual CPU moves */
    double local_gbps, cross_gbps, floor_ns, private_floor_ns;
    char algorithm[24];
};

/* Twice a cache line, since some CPUs fetch lines in pairs. */
struct flag {
    _Alignas(128) _Atomic int64_t value;
};

struct board {
    uint64_t stamp;
    int owner; /* the command's process */

    int ranks;
    int cpus[MAX_RANKS];
    cpu_set_t allowed; /* for ranks that are UNBOUND */
    bool crowded, shared_buffers, with_corale, floors;
    double cell_ns;
    int64_t late_ns;
    char library_path[PATH_MAX]; /* of the launcher's MPI; empty if unknown */
    size_t count;
    struct cell cells[MAX_CELLS];

    struct timing timings[MAX_CELLS];
    char library[128];
    char complaint[512];
    struct flag complained, began, done;

    struct flag arrived, start, planned_samples, wrong;
    struct flag lines[LINE_BATCHES][2];
    _Atomic int64_t slowest[MAX_SAMPLES];
    _Alignas(4096) unsigned char probe[PROBE_BYTES];
};

/* One process's view of a board. */
struct member {
    struct board *board;
    int rank;
    void (*idle)(void); /* called during a long wait; may be NULL */
    int64_t meetings, start, turn;
};

/* A board has no name, so it goes with the last process that uses it. Both return NULL with errno set. */
struct board *board_create(int *descriptor);
struct board *board_open(const char *path);
void board_close(struct board *board);

/* Leaves the first complaint of a job for the command, and ends this process. */
_Noreturn void board_fail(struct board *board, const char *format, ...) __attribute__((format(printf, 2, 3)));
void board_bind(struct board *board, int cpu);
/* Returns the flag's value once that is not `stale`. */
int64_t board_await(const struct member *member, const struct flag *flag, int64_t stale);
/* All ranks leave at one instant, which is returned. */
int64_t board_meet(struct member *member);

int64_t now_ns(void);
/* Sorts the values. */
double quantile(double *values, size_t count, double fraction);
