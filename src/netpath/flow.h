/* A segment's stages inside the node: from the user's buffers to the leader's, and back. They are calls on
 * the node's lane. */
#pragma once

#include "netpath/pipeline.h"

void flow_begin(const struct call *call);
void flow_end(struct pipeline *pipeline);
void flow_free(struct pipeline *pipeline);

/* Each may start pipeline->inner, and sets pipeline->in_node. False: the team has broken. */
bool flow_in(const struct call *call, size_t segment);
void flow_out(const struct call *call, size_t segment);
/* After flow_out's call. */
void flow_deliver(const struct call *call, size_t segment);

/* Where a segment that has flowed in lies. */
char *flow_buffer(const struct call *call, size_t segment);
