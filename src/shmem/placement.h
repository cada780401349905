/* Which NUMA node gets a range's pages. */
#pragma once

#include "shmem/base.h"

/* A placement is a node number, or one of these. */
enum { PLACE_FIRST_TOUCH = -1, PLACE_INTERLEAVED = -2 };

struct placement {
    int node;
    bool required; /* the user asked for it: failing to get it is an error */
};

/* The node of the CPU that runs the caller. */
int placement_local_node(void);

/* Governs pages that the range does not have yet. */
corale_status placement_apply(void *start, size_t bytes, struct placement placement);

/* Whether placement_apply would succeed. */
corale_status placement_check(struct placement placement);
