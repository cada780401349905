#include "protocol/races.h"

#include "support/require.h"

#include <stdlib.h>

struct clock {
    uint32_t of[MOST_CHECKED_RANKS];
};

/* For each byte, the time of its last write and its writer, and each rank's last read since. An atomic
 * variable uses its first byte's `reads` for the clock that its last store released. */
struct history {
    uint32_t written;
    uint32_t writer;
    uint32_t reads[];
};

static struct clock clocks[MOST_CHECKED_RANKS];
static size_t ranks;

static size_t history_bytes(void)
{
    return sizeof(struct history) + ranks * sizeof(uint32_t);
}

static struct history *history_of(void *line, size_t byte)
{
    return (struct history *)((char *)line + byte * history_bytes());
}

static void check_access(int rank, void *line, size_t start, size_t end, bool write)
{
    const uint32_t *knows = clocks[rank].of;
    for (size_t byte = start; byte < end; byte++) {
        struct history *history = history_of(line, byte);
        if (history->written > knows[history->writer])
            GIVE_UP("data race: rank %d %s what rank %u wrote", rank, write ? "overwrites" : "reads", history->writer);
        if (!write) {
            history->reads[rank] = knows[rank];
            continue;
        }
        for (size_t reader = 0; reader < ranks; reader++)
            if (history->reads[reader] > knows[reader])
                GIVE_UP("data race: rank %d overwrites what rank %zu reads", rank, reader);
        history->written = knows[rank];
        history->writer = (uint32_t)rank;
    }
}

static void synchronise(int rank, void *line, size_t start, memory_order order, bool write)
{
    uint32_t *released = history_of(line, start)->reads;
    uint32_t *knows = clocks[rank].of;
    bool orders = order != memory_order_relaxed;
    for (size_t other = 0; other < ranks; other++)
        if (write)
            released[other] = orders ? knows[other] : 0;
        else if (orders && released[other] > knows[other])
            knows[other] = released[other];
    knows[rank] += write;
}

const struct observer *races_begin(int size)
{
    static struct observer observer = {.access = check_access, .atomic = synchronise};
    REQUIRE(size <= MOST_CHECKED_RANKS);
    ranks = (size_t)size;
    for (size_t rank = 0; rank < ranks; rank++) {
        clocks[rank] = (struct clock){0};
        clocks[rank].of[rank] = 1;
    }
    observer.line_bytes = LINE * history_bytes();
    return &observer;
}
