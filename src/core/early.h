/* Lets queued calls overlap. A short flat call has at most one post, which depends on nothing that it receives. So
 * while the first call of a queue only waits to receive, those behind it can post, each in the slot that will be its
 * own. */
#pragma once

#include "core/request.h"

/* Does what it can without waiting. The queue is not empty. */
void queue_post_early(struct lane *lane);
