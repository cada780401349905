/* Random calls in random forms, and random settings to run them under. */
#pragma once

#include "core/topology.h"
#include "support/trial.h"

/* A few calls at once: blocking, started, and persistent ones that each rank restarts in its own order.
 * `random` must be the same on all ranks. Returns the number of collectives that it checked. */
size_t mixture_run(corale_team *team, uint64_t *random, size_t most_bytes);
/* One kind of those: many started calls, mostly short ones, that ranks wait for at different times. */
size_t mixture_burst(corale_team *team, uint64_t *random, size_t most_bytes);

/* Sets the algorithm, radices, ring, memory, topology, crowding and first call, and writes them into `text`. */
void mixture_set(uint64_t *random, char *text, size_t room);

/* Any seat in a small machine, or one that spans several of its objects. */
struct seat mixture_seat(uint64_t seed, int rank);
