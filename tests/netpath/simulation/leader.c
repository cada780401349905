#include "leader.h"

#include <stdio.h>
#include <stdlib.h>

void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "failed: %s\n", what);
    abort();
}

struct leader leader_create(int nodes, int radix)
{
    int rank = 0;
    int node_of[nodes];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int node = 0; node < nodes; node++)
        node_of[node] = node;
    struct leader leader = {map_create(node_of, nodes, nodes, rank, radix)};
    leader.convoy = leader.map ? convoy_create(leader.map, (struct channel){&wire_public, MPI_COMM_WORLD}) : NULL;
    require(leader.convoy, "memory for a leader");
    return leader;
}

void leader_free(struct leader leader)
{
    convoy_free(leader.convoy);
    map_free(leader.map);
}

void leader_run(struct leader leader, const struct route *route, fold_function *fold, char *buffer, size_t stride)
{
    struct convoy *convoy = leader.convoy;
    convoy_begin(convoy, route, fold, NULL);
    for (size_t segment = 0; segment < route_segments(route) || !convoy_is_idle(convoy);) {
        if (segment < route_segments(route) && convoy_has_room(convoy, segment)) {
            convoy_launch(convoy, segment, buffer + segment * stride);
            segment++;
        } else {
            convoy_advance(convoy);
        }
        require(convoy->status == CORALE_OK, corale_error());
    }
    convoy_end(convoy);
}
