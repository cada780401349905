#include "cell.h"

#include "element.h"

const struct traits *cell_traits(const struct cell *cell)
{
    /* clang-format off */
    static const struct traits table[CORALE_COLLECTIVES] = {
        /*                               send            recv            rooted     reduces counted */
        [CORALE_BARRIER] =              {NO_BLOCK,       NO_BLOCK,       UNROOTED,  false,  false},
        [CORALE_BCAST] =                {NO_BLOCK,       ONE_BLOCK,      FROM_ROOT, false,  false},
        [CORALE_REDUCE] =               {ONE_BLOCK,      ONE_BLOCK,      TO_ROOT,   true,   false},
        [CORALE_ALLREDUCE] =            {ONE_BLOCK,      ONE_BLOCK,      UNROOTED,  true,   false},
        [CORALE_REDUCE_SCATTER_BLOCK] = {BLOCK_PER_RANK, ONE_BLOCK,      UNROOTED,  true,   false},
        [CORALE_REDUCE_SCATTER] =       {BLOCK_PER_RANK, ONE_BLOCK,      UNROOTED,  true,   true},
        [CORALE_SCAN] =                 {ONE_BLOCK,      ONE_BLOCK,      UNROOTED,  true,   false},
        [CORALE_EXSCAN] =               {ONE_BLOCK,      ONE_BLOCK,      UNROOTED,  true,   false},
        [CORALE_GATHER] =               {ONE_BLOCK,      BLOCK_PER_RANK, TO_ROOT,   false,  false},
        [CORALE_SCATTER] =              {BLOCK_PER_RANK, ONE_BLOCK,      FROM_ROOT, false,  false},
        [CORALE_ALLGATHER] =            {ONE_BLOCK,      BLOCK_PER_RANK, UNROOTED,  false,  false},
        [CORALE_ALLTOALL] =             {BLOCK_PER_RANK, BLOCK_PER_RANK, UNROOTED,  false,  false},
        [CORALE_GATHERV] =              {ONE_BLOCK,      BLOCK_PER_RANK, TO_ROOT,   false,  true},
        [CORALE_SCATTERV] =             {BLOCK_PER_RANK, ONE_BLOCK,      FROM_ROOT, false,  true},
        [CORALE_ALLGATHERV] =           {ONE_BLOCK,      BLOCK_PER_RANK, UNROOTED,  false,  true},
        [CORALE_ALLTOALLV] =            {BLOCK_PER_RANK, BLOCK_PER_RANK, UNROOTED,  false,  true},
        [CORALE_ALLTOALLW] =            {BLOCK_PER_RANK, BLOCK_PER_RANK, UNROOTED,  false,  true},
    };
    /* clang-format on */
    return &table[cell->collective];
}

size_t cell_count(const struct cell *cell)
{
    size_t count = cell->size / element_size(cell->basic);
    return cell->size && !count ? 1 : count;
}

size_t cell_bytes(const struct cell *cell)
{
    return cell_count(cell) * element_size(cell->basic);
}

int cell_teams(const struct cell *cell, int ranks)
{
    return cell->corner == CORNER_SUBTEAM && ranks >= 4 ? 2 : 1;
}

size_t cell_blocks(const struct cell *cell, int ranks)
{
    const struct traits *of_cell = cell_traits(cell);
    return of_cell->send == BLOCK_PER_RANK || of_cell->recv == BLOCK_PER_RANK ? (size_t)ranks : 1;
}

size_t cell_crossing_bytes(const struct cell *cell, int ranks)
{
    const struct traits *traits = cell_traits(cell);
    size_t others = (size_t)(ranks / cell_teams(cell, ranks)) - 1;
    size_t bytes = others ? cell_bytes(cell) : 0;
    if (cell->collective == CORALE_ALLREDUCE)
        return 2 * bytes * others / (others + 1);
    bool from_each = traits->recv == BLOCK_PER_RANK || (traits->reduces && traits->send == BLOCK_PER_RANK);
    return from_each ? bytes * others : bytes;
}
