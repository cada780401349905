/* Alltoall of tiny blocks in two stages, in which a rank reads about the square root of the team's posts each: Bruck's
 * algorithm with two digits. The distance that a block must travel is `near + far * width`, and each stage covers one
 * of the terms. A post is a table of blocks with a row for each reader. */
#include "core/verbs.h"

struct grid {
    int width;  /* `near` is below it */
    int height; /* and so is `far` */
};

static struct grid grid_of(size_t ranks)
{
    size_t width = 1;
    while (width * width < ranks)
        width++;
    return (struct grid){(int)width, (int)divide_up(ranks, width)};
}

/* `distance` is less than the team's size, either way. */
static int rank_at(const struct lane *lane, int distance)
{
    int rank = lane->rank + distance;
    return rank + (rank < 0 ? lane->size : rank >= lane->size ? -lane->size : 0);
}

static char *cell(const struct call *call, char *table, int row, int columns, int column)
{
    return table + (size_t)(row * columns + column) * call->bytes;
}

static void deal_blocks(const struct call *call, struct grid grid, char *table)
{
    for (int near = 0; near < grid.width; near++)
        for (int far = 0; near + far * grid.width < call->lane->size; far++) {
            struct block block = side_block(call, &call->send, rank_at(call->lane, near + far * grid.width));
            block_read(&block, 0, call->bytes, cell(call, table, near, grid.height, far));
        }
}

static void transpose_rows(const struct call *call, struct grid grid, char *table)
{
    for (int far = 0; far < grid.height; far++)
        for (int near = 0; near < grid.width; near++)
            copy_bytes(cell(call, table, far, grid.width, near),
                       cell(call, call->lane->scratch, near, grid.height, far), call->bytes);
}

static bool give_table(struct call *call, struct grid grid, uint64_t step)
{
    char *table = claim(call, step, (size_t)(grid.width * grid.height) * call->bytes);
    if (!table)
        return false;
    (step == 0 ? deal_blocks : transpose_rows)(call, grid, table);
    struct readers readers = to_everyone(call);
    readers.apart = true;
    publish(call, step, readers);
    return true;
}

/* Puts row i of the table of the rank that is `i * stride` before this one into the scratch space. */
static bool take_rows(struct call *call, uint64_t step, int rows, int stride, int columns)
{
    struct lane *lane = call->lane;
    size_t bytes = (size_t)columns * call->bytes;
    for (int row = 1; row < rows && !is_awaiting(call, step); row++)
        expect(call, rank_at(lane, -row * stride), step, 0);
    for (int row = call->at.received; row < rows; call->at.received = ++row) {
        int rank = rank_at(lane, -row * stride);
        if (row > 0 && !receive(call, rank, step, 0))
            return false;
        pull_start(lane->sources[row] = cell(call, payload_of(lane, rank, step), row, columns, 0), bytes);
    }
    struct block scratch = block_of_bytes(lane->scratch, lane->chunk);
    for (int row = 0; row < rows; row++)
        take(call, rank_at(lane, -row * stride), step, lane->sources[row], &scratch, (size_t)row * bytes, bytes);
    release(call, step);
    return true;
}

static bool step(struct call *call)
{
    struct lane *lane = call->lane;
    struct grid grid = grid_of((size_t)lane->size);
    BEGIN(call);
    AWAIT(call, give_table(call, grid, 0));
    AWAIT(call, take_rows(call, 0, grid.width, 1, grid.height));
    AWAIT(call, give_table(call, grid, 1));
    AWAIT(call, take_rows(call, 1, grid.height, grid.width, grid.width));
    settle(call, 0); /* a block has come from everyone */
    rewind_ring(call);
    for (int distance = 0; distance < lane->size; distance++) {
        struct block block = side_block(call, &call->recv, rank_at(lane, -distance));
        block_write(&block, 0, call->bytes, lane->scratch + (size_t)distance * call->bytes);
    }
    END(call);
}

static bool fits(const struct shape *shape)
{
    struct grid grid = grid_of(shape->ranks);
    return shape->bytes <= shape->chunk / (size_t)(grid.width * grid.height);
}

const struct algorithm algorithm_grid = {"grid", ONLY(CORALE_ALLTOALL), step, fits};
