/* Control blocks and rings, kept for reuse and counted against the memory budget. Thread-safe. */
#pragma once

#include "shmem/placement.h"

struct pooled {
    char *start;
    size_t bytes;
    struct placement placement;
    struct pooled *next;
};

/* A control block stays one for good, since a slow peer may still read its lease. Its content is stale. */
corale_status pool_take_control(size_t bytes, size_t budget, struct placement placement, struct pooled **block);
/* Loses the content. After a failure the block can only be given back. */
corale_status pool_move(struct pooled *block, struct placement placement);
void pool_give_control(struct pooled *block);

/* A fair allowance gets smaller as the budget runs down, so that many teams get one, and it leaves a reserve. A loan
 * lasts for one call, and may take all that is left. */
enum allowance { ALLOWANCE_FAIR, ALLOWANCE_LOAN };

/* A ring of `wanted` bytes, halved as often as need be, but more than `above`; or NULL. */
struct pooled *pool_take_ring(size_t above, size_t wanted, enum allowance allowance, size_t budget,
                              struct placement placement) PRIVATE_API(pool_take_ring);
void pool_give_ring(struct pooled *ring) PRIVATE_API(pool_give_ring); /* NULL is ignored */
