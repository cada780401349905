/* A segment is a sparse shared-memory file that never has a name, so nothing of it can outlive its users.
 * Others reach it through /proc/PID/fd. Only ranges that were reserved may be touched: that is what keeps
 * a full file system from raising SIGBUS. */
#pragma once

#include "shmem/process.h"

enum { HUGE_PAGE = 2 * MIB };

/* All that another process needs to map a segment. */
struct segment_address {
    struct process owner;
    uint64_t nonce; /* also the file's first bytes */
    uint64_t span;
    int32_t descriptor;
};

struct segment {
    char *base;
    struct segment_address address;
    bool in_dev_shm;
};

/* Ranges are multiples of this. The first one holds the nonce. */
size_t segment_page(void);

/* Maps up to `span` bytes, and less where the process's limits say so. It goes to /dev/shm if that has
 * `room` bytes free for each CPU. */
corale_status segment_create(struct segment *segment, size_t span, size_t room);
corale_status segment_reserve(const struct segment *segment, size_t offset, size_t bytes);
/* Whether half of /dev/shm would stay free, if a rank on each CPU reserved this much more. */
bool segment_can_spare(const struct segment *segment, size_t bytes);
void segment_discard(const struct segment *segment, size_t offset, size_t bytes);

/* Keeps no descriptor. */
corale_status segment_attach(const struct segment_address *address, char **base);
void segment_detach(const struct segment_address *address, char *base);
