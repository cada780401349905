#include "workload.h"

/* Uneven blocks average the cell's size, and some are empty. */
static size_t block_count(const struct cell *cell, int index)
{
    static const size_t quarters[] = {1, 7, 8, 0};
    size_t count = cell_count(cell);
    return cell->corner == CORNER_UNEVEN ? (count * quarters[(size_t)index % LENGTH_OF(quarters)] + 3) / 4 : count;
}

void workload_init(struct workload *load, const struct cell *cell, int rank, int ranks)
{
    const struct traits *traits = cell_traits(cell);
    int teams = cell_teams(cell, ranks);
    load->cell = cell;
    load->traits = traits;
    load->team = rank % teams;
    load->ranks = (ranks - load->team + teams - 1) / teams;
    load->rank = cell->corner == CORNER_SUBTEAM ? load->ranks - 1 - rank / teams : rank;
    pattern_init(&load->pattern, cell, load->rank, load->ranks);

    /* In an alltoall both ends of a pair must get the same count. */
    int shift = traits->send == traits->recv ? load->rank : 0;
    size_t total = 0;
    for (int peer = 0; peer < load->ranks; peer++) {
        load->offsets[peer] = (ptrdiff_t)total;
        total += load->counts[peer] = block_count(cell, peer + shift);
    }
    load->count = load->counts[load->rank];
    const size_t elements[] = {[NO_BLOCK] = 0, [ONE_BLOCK] = load->count, [BLOCK_PER_RANK] = total};
    bool input_in_recv = cell->corner == CORNER_IN_PLACE && traits->reduces;
    load->send_bytes = elements[traits->send] * load->pattern.stride;
    load->recv_bytes = elements[input_in_recv ? traits->send : traits->recv] * load->pattern.stride;
}

bool workload_in_place(const struct workload *load, int root)
{
    return load->cell->corner == CORNER_IN_PLACE && (load->traits->rooted == UNROOTED || load->rank == root);
}

bool workload_input_is_in_recv(const struct workload *load, int root)
{
    return load->traits->send == NO_BLOCK || (workload_in_place(load, root) && load->traits->rooted != FROM_ROOT);
}

/* Moved blocks differ by their phase alone. Reduced ones differ by rank already, and must line up. */
static size_t phase(const struct workload *load, size_t call, int from, int to)
{
    return call + (load->traits->reduces ? 0 : 7 * (size_t)from) +
           (load->traits->send == BLOCK_PER_RANK ? 101 * (size_t)to : 0);
}

static unsigned char *block_at(const struct workload *load, unsigned char *buffer, int peer)
{
    return buffer + (size_t)load->offsets[peer] * load->pattern.stride;
}

void workload_produce(const struct workload *load, size_t call, int root)
{
    const struct traits *traits = load->traits;
    if (traits->recv == NO_BLOCK || (traits->rooted == FROM_ROOT && load->rank != root))
        return;
    bool in_recv = workload_input_is_in_recv(load, root);
    unsigned char *input = in_recv ? load->recv : load->send;
    if (traits->send == BLOCK_PER_RANK) {
        for (int to = 0; to < load->ranks; to++)
            pattern_fill(&load->pattern, block_at(load, input, to), load->counts[to],
                         phase(load, call, load->rank, to));
        return;
    }
    if (in_recv && traits->recv == BLOCK_PER_RANK)
        input = block_at(load, input, load->rank);
    pattern_fill(&load->pattern, input, load->count, phase(load, call, load->rank, 0));
}

static bool receives(const struct workload *load, int root)
{
    const struct traits *traits = load->traits;
    if (load->cell->collective == CORALE_EXSCAN)
        return load->rank > 0;
    if (traits->rooted == TO_ROOT)
        return load->rank == root;
    return traits->recv != NO_BLOCK && !(traits->rooted == FROM_ROOT && workload_in_place(load, root));
}

bool workload_is_right(const struct workload *load, size_t call, int root)
{
    if (!receives(load, root))
        return true;
    if (load->traits->recv == ONE_BLOCK)
        return pattern_matches(&load->pattern, load->recv, load->count, phase(load, call, root, load->rank));
    for (int from = 0; from < load->ranks; from++)
        if (!pattern_matches(&load->pattern, block_at(load, load->recv, from), load->counts[from],
                             phase(load, call, from, load->rank)))
            return false;
    return true;
}
