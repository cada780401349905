/* The non-blocking and persistent collectives of corale.h. */
#include "core/arguments.h"
#include "core/request.h"

#include <stdlib.h>

struct own_request {
    struct corale_request request;
    corale_team *team;
    struct lane *lane; /* of a persistent one */
    size_t held;
    const corale_type *types[]; /* kept alive, and what alltoallw reads */
};

static void hold_types(struct own_request *own, struct side *side, bool has_blocks)
{
    if (!has_blocks || own->request.call.collective != CORALE_ALLTOALLW) {
        type_retain(own->types[own->held++] = side->type);
        return;
    }
    const corale_type **types = &own->types[own->held];
    for (int rank = 0; rank < own->team->size; rank++)
        type_retain(own->types[own->held++] = number_at(side->counts, rank) ? side->types[rank] : NULL);
    side->types = types;
}

static corale_status create_request(corale_team *team, const corale_call *asked, corale_request **request)
{
    if (!request)
        return FAIL(CORALE_ERR_ARGUMENT, "`request` is NULL");
    size_t types = team && asked && asked->collective == CORALE_ALLTOALLW ? 2 * (size_t)team->size : 2;
    struct own_request *own = malloc(sizeof *own + types * sizeof(const corale_type *));
    *request = NULL;
    if (!own)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    struct call *call = &own->request.call;
    call->send.type = call->recv.type = NULL;
    corale_status status = take_call(team, asked, call);
    if (status != CORALE_OK) {
        free(own);
        return status;
    }
    own->request.completed = NULL;
    own->request.status = CORALE_OK;
    atomic_init(&own->request.running, false);
    own->team = team;
    own->lane = NULL;
    own->held = 0;
    hold_types(own, &call->send, send_has_blocks(call->collective));
    hold_types(own, &call->recv, recv_has_blocks(call->collective));
    team_retain(team);
    *request = &own->request;
    return CORALE_OK;
}

corale_status corale_start(corale_team *team, const corale_call *call, corale_request **request)
{
    corale_status status = create_request(team, call, request);
    if (status == CORALE_OK)
        request_start(team->queued, *request);
    return status;
}

corale_status corale_prepare(corale_team *team, const corale_call *call, corale_request **request)
{
    struct lane *lane = NULL;
    corale_status status = create_request(team, call, request);
    if (status == CORALE_ERR_RESOURCE && team)
        team_decline_lane(team);
    if (status != CORALE_OK)
        return status;
    if ((status = team_open_lane(team, &lane)) == CORALE_OK) {
        ((struct own_request *)*request)->lane = lane;
    } else {
        corale_request_free(*request);
        *request = NULL;
    }
    return status;
}

static bool is_complete(const void *request)
{
    return !atomic_load_explicit(&((const corale_request *)request)->running, memory_order_acquire);
}

static corale_status outcome(const corale_request *request)
{
    return request->status == CORALE_OK ? CORALE_OK : team_failure(request->call.lane->local->team);
}

corale_status corale_restart(corale_request *request)
{
    struct own_request *own = (struct own_request *)request;
    if (!own || !own->lane || !is_complete(request))
        return FAIL(CORALE_ERR_ARGUMENT, "corale_restart: the request is %s",
                    !own        ? "NULL"
                    : own->lane ? "still running"
                                : "not from corale_prepare");
    request_start(own->lane, request);
    return CORALE_OK;
}

corale_status corale_test(corale_request *request, bool *complete)
{
    if (!request || !complete)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_test: `%s` is NULL", request ? "complete" : "request");
    const struct manners *manners = &((struct own_request *)request)->team->manners;
    if (!requests_advance() && !is_complete(request))
        waiter_give_way(manners);
    *complete = is_complete(request);
    return *complete ? outcome(request) : CORALE_OK;
}

corale_status corale_wait(corale_request *request)
{
    if (!request)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_wait: `request` is NULL");
    if (!is_complete(request))
        requests_wait(request->call.lane, is_complete, request);
    return outcome(request);
}

void corale_request_free(corale_request *request)
{
    struct own_request *own = (struct own_request *)request;
    if (!own)
        return;
    if (!is_complete(request))
        requests_wait(request->call.lane, is_complete, request);
    if (own->lane)
        team_close_lane(own->lane);
    team_release(own->team);
    for (size_t i = 0; i < own->held; i++)
        type_release(own->types[i]);
    free(own);
}
