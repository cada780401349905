/* What the machine itself costs between ranks 0 and 1. All ranks call these, and rank 0 gets the answer. */
#pragma once

#include "board.h"

/* Half the round trip of a flag. */
double probe_line_ns(struct member *member);
/* How fast rank 0 copies `bytes` that `writer` has just written, in bytes per nanosecond. */
double probe_copy_gbps(struct member *member, int writer, size_t bytes);

/* A memcpy that is made although nothing reads the copy. Local. */
void probe_copy(void *to, const void *from, size_t bytes);
