/* One rank's buffers for a cell: it rewrites them before each call, and checks them after. */
#pragma once

#include "board.h"
#include "pattern.h"

struct workload {
    const struct cell *cell;
    const struct traits *traits;
    int team;        /* which of the cell's teams */
    int rank, ranks; /* within it */
    size_t count;    /* of this rank's block, where it has just one */
    size_t counts[MAX_RANKS];
    ptrdiff_t offsets[MAX_RANKS]; /* in elements */
    size_t send_bytes, recv_bytes;
    unsigned char *send, *recv;
    struct pattern pattern;
};

/* Leaves the buffers to the caller. */
void workload_init(struct workload *load, const struct cell *cell, int rank, int ranks);
bool workload_in_place(const struct workload *load, int root);
bool workload_input_is_in_recv(const struct workload *load, int root);
void workload_produce(const struct workload *load, size_t call, int root);
bool workload_is_right(const struct workload *load, size_t call, int root);
