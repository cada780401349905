/* A host that is nothing but its node's leader, under SimGrid's SMPI. All hosts share the program's globals. */
#pragma once

#include "netpath/leaders/convoy.h"

struct leader {
    struct map *map;
    struct convoy *convoy;
};

/* Among the first `nodes` ranks of the world. */
struct leader leader_create(int nodes, int radix);
void leader_free(struct leader leader);

/* Runs a chosen route. Segment s lies at buffer + s * stride. */
void leader_run(struct leader leader, const struct route *route, fold_function *fold, char *buffer, size_t stride);

void require(bool condition, const char *what);
