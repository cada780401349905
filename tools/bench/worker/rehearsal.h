/* A call's copies without the call: what private buffers force on any engine that passes data through shared memory.
 * Nobody waits, as all that a rank must fetch has been written beforehand, and nothing is folded. */
#pragma once

#include "workload.h"

/* All ranks call it, and copy at once. Returns the nanoseconds that this one took. It leaves `recv` undefined. */
int64_t rehearse(struct member *member, const struct workload *load);
