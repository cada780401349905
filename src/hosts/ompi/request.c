#include "hosts/ompi/request.h"

#include <stdlib.h>

static opal_free_list_t spare_requests;
static ompi_request_wait_fn_t host_wait;
static _Atomic bool in_progress_loop;

static void completed(struct corale_request *core, corale_status status)
{
    ompi_request_t *request = (ompi_request_t *)((char *)core - offsetof(corale_request_t, core));
    if (status == CORALE_OK)
        report_served(&core->call, request->req_persistent ? FORM_PERSISTENT : FORM_NONBLOCKING);
    request->req_status.MPI_ERROR =
        status == CORALE_OK ? MPI_SUCCESS
                            : mpi_error_from(request->req_mpi_object.comm, team_failure(core->call.lane->local->team));
    ompi_request_complete(request, true);
}

static int start(size_t count, ompi_request_t **handles)
{
    for (size_t i = 0; i < count; i++) {
        corale_request_t *request = (corale_request_t *)handles[i];
        handles[i]->req_state = OMPI_REQUEST_ACTIVE;
        handles[i]->req_complete = REQUEST_PENDING;
        request_start(request->lane, &request->core);
    }
    return OMPI_SUCCESS;
}

static void put_back(corale_request_t *request)
{
    operands_release(&request->operands);
    scratch_shelve(&request->arrays);
    if (request->operands.held != request->few_types)
        free((void *)request->operands.held);
    opal_free_list_return(&spare_requests, &request->super.super.super);
}

static int free_request(ompi_request_t **handle)
{
    corale_request_t *request = (corale_request_t *)*handle;
    if (!REQUEST_COMPLETE(*handle))
        return MPI_ERR_REQUEST; /* freeing an active collective is erroneous */
    if ((*handle)->req_persistent && request->lane)
        team_close_lane(request->lane);
    for (size_t i = 0; i < COUNT_OF(request->retained); i++)
        if (request->retained[i])
            OBJ_RELEASE(request->retained[i]);
    OMPI_REQUEST_FINI(*handle);
    put_back(request);
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static int refuse_to_cancel(ompi_request_t *request, int flag)
{
    (void)request, (void)flag;
    return MPI_ERR_REQUEST;
}

static void construct(corale_request_t *request)
{
    ompi_request_t *base = &request->super.super;
    base->req_type = OMPI_REQUEST_COLL;
    base->req_status = ompi_status_empty;
    base->req_start = start;
    base->req_free = free_request;
    base->req_cancel = refuse_to_cancel;
    request->core.completed = completed;
    request->arrays = (struct scratch){0};
}

static void destruct(corale_request_t *request)
{
    scratch_free(&request->arrays);
}

static OBJ_CLASS_INSTANCE(corale_request_t, ompi_coll_base_nbc_request_t, construct, destruct);

corale_request_t *request_take(size_t types)
{
    corale_request_t *request = (corale_request_t *)opal_free_list_get(&spare_requests);
    if (!request)
        return NULL;
    request->operands.held_count = 0;
    request->operands.held =
        types <= COUNT_OF(request->few_types) ? request->few_types : calloc(types, sizeof(const corale_type *));
    if (request->operands.held)
        return request;
    put_back(request);
    return NULL;
}

int request_lacks_memory(struct comm *comm)
{
    return comm_fail(comm, FAIL(CORALE_ERR_RESOURCE, "rank %d has no memory for a request", comm->rank));
}

/* The program may free the communicator, and a user op and its type, while the request still needs them. */
static void retain_objects(corale_request_t *request, MPI_Comm comm)
{
    const struct call *call = &request->core.call;
    bool user_op = is_one_of(call->collective, REDUCTIONS) && call->reducer.op.code == CORALE_OP_USER;
    request->retained[0] = (opal_object_t *)comm;
    request->retained[1] = user_op ? (opal_object_t *)request->operands.user_op.op : NULL;
    request->retained[2] = user_op ? (opal_object_t *)request->operands.user_op.type : NULL;
    for (size_t i = 0; i < COUNT_OF(request->retained); i++)
        if (request->retained[i])
            OBJ_RETAIN(request->retained[i]);
}

static void move_numbers(struct numbers *numbers, int **space, int count)
{
    numbers->at = memcpy(*space, numbers->at, (size_t)count * sizeof **space);
    *space += count;
}

/* MPI makes the caller keep its counts and offsets, but mpi4py and the Java binding do not. Open MPI's own
 * collectives have read them when the call returns. */
static bool copy_arrays(corale_request_t *request, const struct comm *comm)
{
    struct call *call = &request->core.call;
    corale_collective collective = call->collective;
    if (!has_counts(collective) || (is_one_of(collective, ROOTED) && comm->rank != call->root))
        return true;
    if (!scratch_fit(&request->arrays, 4 * (size_t)comm->size * sizeof(int)))
        return false;
    int *space = (int *)request->arrays.data;
    if (send_has_blocks(collective)) {
        move_numbers(&call->send.counts, &space, comm->size);
        move_numbers(&call->send.offsets, &space, comm->size);
    }
    if (recv_has_blocks(collective))
        move_numbers(&call->recv.counts, &space, comm->size);
    if (recv_has_blocks(collective) && collective != CORALE_REDUCE_SCATTER)
        move_numbers(&call->recv.offsets, &space, comm->size);
    return true;
}

static int open_own_lane(corale_request_t *request, const struct comm *comm)
{
    corale_status status = team_open_lane(comm->team, &request->lane);
    if (status == CORALE_OK)
        return MPI_SUCCESS;
    if (lane_is_broken(comm->team->blocking))
        return mpi_error_from(comm->handle, status);
    report_declined(request->core.call.collective, FORM_PERSISTENT, REASON_NO_LANE);
    return TO_HOST;
}

static int advance(void)
{
    return requests_advance();
}

/* A callback slows every wait of the host's, so a program that makes no requests gets none. Open MPI ignores a
 * second registration, should two threads come here at once. */
static int join_progress(void)
{
    if (LIKELY(in_progress_loop))
        return MPI_SUCCESS;
    if (opal_progress_register(advance) != OMPI_SUCCESS)
        return MPI_ERR_NO_MEM;
    in_progress_loop = true;
    return MPI_SUCCESS;
}

int request_issue(corale_request_t *request, struct comm *comm, enum form form, int verdict, MPI_Request *handle)
{
    bool persistent = form == FORM_PERSISTENT;
    request->lane = NULL;
    if (verdict == MPI_SUCCESS)
        verdict = join_progress();
    if (verdict == MPI_SUCCESS && !copy_arrays(request, comm))
        verdict = request_lacks_memory(comm);
    if (verdict == MPI_SUCCESS && !call_is_empty(&request->core.call)) {
        if (persistent)
            verdict = open_own_lane(request, comm);
        else
            request->lane = comm->team->queued;
    }
    if (verdict != MPI_SUCCESS) {
        put_back(request);
        return verdict;
    }
    *handle = &request->super.super;
    OMPI_REQUEST_INIT(*handle, persistent);
    (*handle)->req_mpi_object.comm = comm->handle;
    (*handle)->req_status.MPI_ERROR = MPI_SUCCESS;
    retain_objects(request, comm->handle);
    return persistent ? MPI_SUCCESS : start(1, handle);
}

static bool is_complete(const void *request)
{
    return REQUEST_COMPLETE((const ompi_request_t *)request);
}

/* Open MPI's own wait polls every transport between two looks at the request, and never sleeps. */
static int wait_for(ompi_request_t **handle, ompi_status_public_t *status)
{
    if ((*handle)->req_start == start && !is_complete(*handle))
        requests_wait(((corale_request_t *)*handle)->lane, is_complete, *handle);
    return host_wait(handle, status);
}

int requests_open(void)
{
    enum { GROWTH = 8 };
    OBJ_CONSTRUCT(&spare_requests, opal_free_list_t);
    int code = opal_free_list_init(&spare_requests, sizeof(corale_request_t), LINE, OBJ_CLASS(corale_request_t), 0, 0,
                                   0, -1, GROWTH, NULL, 0, NULL, NULL, NULL);
    if (code != OMPI_SUCCESS) {
        OBJ_DESTRUCT(&spare_requests);
        return code;
    }
    host_wait = ompi_request_functions.req_wait;
    ompi_request_functions.req_wait = wait_for;
    return OMPI_SUCCESS;
}

void requests_close(void)
{
    if (!host_wait)
        return;
    ompi_request_functions.req_wait = host_wait;
    host_wait = NULL;
    if (atomic_exchange(&in_progress_loop, false))
        opal_progress_unregister(advance);
    OBJ_DESTRUCT(&spare_requests);
}
