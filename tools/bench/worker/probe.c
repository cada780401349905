#include "probe.h"

#include <stdlib.h>
#include <string.h>

enum { ROUND_TRIPS = 64, COPIES = 7 };

/* Each batch has lines of its own: a line's address decides which cache slice lies on its path. */
double probe_line_ns(struct member *member)
{
    double batches[LINE_BATCHES] = {0};
    board_meet(member);
    for (int batch = 0; batch < LINE_BATCHES && member->rank < 2; batch++) {
        struct flag *own = &member->board->lines[batch][member->rank];
        const struct flag *other = &member->board->lines[batch][1 - member->rank];
        int64_t start = now_ns();
        for (int64_t turn = member->turn; turn < member->turn + ROUND_TRIPS; turn++) {
            if (member->rank == 1)
                board_await(member, other, turn);
            atomic_store_explicit(&own->value, turn + 1, memory_order_release);
            if (member->rank == 0)
                board_await(member, other, turn);
        }
        batches[batch] = (double)(now_ns() - start) / (2 * ROUND_TRIPS);
    }
    member->turn += ROUND_TRIPS;
    return quantile(batches, LINE_BATCHES, 0.5);
}

void probe_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    __asm__ volatile("" : : "r"(to) : "memory");
}

double probe_copy_gbps(struct member *member, int writer, size_t bytes)
{
    struct board *board = member->board;
    double times[COPIES] = {0};
    bytes = bytes < PROBE_BYTES ? bytes : PROBE_BYTES;
    unsigned char *to = member->rank == 0 ? malloc(bytes) : NULL;
    if (member->rank == 0 && !to)
        board_fail(board, "out of memory");
    for (int copy = 0; copy < COPIES; copy++) {
        if (member->rank == writer)
            memset(board->probe, copy + 1, bytes);
        int64_t start = board_meet(member);
        if (to)
            probe_copy(to, board->probe, bytes);
        times[copy] = (double)(now_ns() - start) + 1; /* a coarse clock may not have ticked */
        board_meet(member);
    }
    free(to);
    return (double)bytes / quantile(times, COPIES, 0.5);
}
