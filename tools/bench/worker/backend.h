/* The library that is measured. A program links one of backend_native.c and backend_mpi.c.
 * A failure ends the rank, through board_fail. */
#pragma once

#include "workload.h"

bool backend_offers(const struct cell *cell);
void *backend_alloc_shared(size_t bytes);
void backend_free_shared(void *buffer);

/* One workload is open at a time. A persistent one has the root 0. */
void backend_open(const struct workload *load);
void backend_call(const struct workload *load, int root);
/* Of the latest call; NULL where the library does not tell. */
const char *backend_algorithm(const struct workload *load);
void backend_close(void);
