/* An allreduce round a ring of all nodes. Each part of the segment goes round once to be folded, and once more as
 * the result. That takes many rounds, but moves the fewest bytes on any number of nodes. */
#include "netpath/leaders/round.h"

void circuit_round(const struct trip *trip, int index, struct round *round)
{
    int nodes = trip->map->nodes;
    int node = trip->map->node;
    int leaving = (node + 2 * nodes - index) % nodes;
    struct range whole = trip_buffer(trip);
    round->own = 1;
    round->spreading = index >= nodes - 1;
    round->last = index == 2 * nodes - 3;
    round_add(round, round->spreading ? LEG_STORE : LEG_FOLD, (node + nodes - 1) % nodes,
              trip_part(trip, whole, (leaving + nodes - 1) % nodes, nodes));
    round_add(round, LEG_SEND, (node + 1) % nodes, trip_part(trip, whole, leaving, nodes));
}
