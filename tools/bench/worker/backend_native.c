#include "backend.h"
#include "native.h"

#include <corale_lab.h>

#include <stdio.h>

static struct board *board;
static corale_team *world;

static struct {
    corale_team *team;
    corale_type *strided;
    corale_request *persistent;
    corale_call call;
    ptrdiff_t byte_offsets[MAX_RANKS];
    const corale_type *types[MAX_RANKS];
} current;

void native_require(corale_status status)
{
    if (status != CORALE_OK)
        board_fail(board, "%s", corale_error());
}

static corale_team *join(int index, int rank, int ranks)
{
    char name[64];
    corale_team *team = NULL;
    snprintf(name, sizeof name, "bench-%d-%d", board->owner, index);
    native_require(corale_team_join(name, rank, ranks, &team));
    return team;
}

corale_team *native_join(const struct member *member)
{
    board = member->board;
    return world = join(0, member->rank, board->ranks);
}

bool backend_offers(const struct cell *cell)
{
    (void)cell;
    return true;
}

void *backend_alloc_shared(size_t bytes)
{
    void *buffer = NULL;
    native_require(corale_alloc(bytes, &buffer));
    return buffer;
}

void backend_free_shared(void *buffer)
{
    native_require(corale_free(buffer));
}

static void user_op(const void *left, void *right, size_t count, void *cell)
{
    pattern_user_op(cell, left, right, count);
}

static void aim(const struct workload *load, int root)
{
    bool in_place = workload_in_place(load, root);
    bool scatters = load->traits->rooted == FROM_ROOT;
    current.call.root = root;
    current.call.send.data = in_place && !scatters ? CORALE_IN_PLACE : load->send;
    current.call.recv.data = in_place && scatters ? CORALE_IN_PLACE : load->recv;
}

void backend_open(const struct workload *load)
{
    const struct cell *cell = load->cell;
    const corale_type *type = corale_basic_type(cell->basic);
    ptrdiff_t stride = (ptrdiff_t)load->pattern.stride;
    current.team = cell->corner == CORNER_SUBTEAM ? join(1 + load->team, load->rank, load->ranks) : world;
    if (cell->corner == CORNER_STRIDED) {
        native_require(corale_type_create(&(corale_field){type, 1, 0, 1, 0}, 1, stride, &current.strided));
        type = current.strided;
    }
    for (int peer = 0; peer < load->ranks; peer++) {
        current.byte_offsets[peer] = load->offsets[peer] * stride;
        current.types[peer] = type;
    }
    const ptrdiff_t *offsets = cell->collective == CORALE_ALLTOALLW ? current.byte_offsets : load->offsets;
    corale_buffer buffer = {NULL, type, load->count, load->counts, offsets, current.types};
    corale_op op =
        cell->op == CORALE_OP_USER ? corale_user_op(user_op, (void *)cell, true) : corale_builtin_op(cell->op);
    current.call = (corale_call){cell->collective, buffer, buffer, op, 0};
    aim(load, 0);
    if (cell->form == FORM_PERSISTENT)
        native_require(corale_prepare(current.team, &current.call, &current.persistent));
}

void backend_call(const struct workload *load, int root)
{
    corale_request *request = current.persistent;
    aim(load, root);
    if (load->cell->form == FORM_BLOCKING) {
        native_require(corale_run(current.team, &current.call));
        return;
    }
    native_require(request ? corale_restart(request) : corale_start(current.team, &current.call, &request));
    native_require(corale_wait(request));
    if (!current.persistent)
        corale_request_free(request);
}

const char *backend_algorithm(const struct workload *load)
{
    return load->cell->form == FORM_BLOCKING ? corale_team_last_algorithm(current.team) : NULL;
}

void backend_close(void)
{
    corale_request_free(current.persistent);
    corale_type_free(current.strided);
    if (current.team != world)
        corale_team_free(current.team);
    current.persistent = NULL;
    current.strided = NULL;
}
