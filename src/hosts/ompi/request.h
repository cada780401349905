/* Non-blocking and persistent collectives as Open MPI requests. */
#pragma once

#include "core/request.h"
#include "hosts/ompi/module.h"
#include "netpath/serve.h"

typedef struct {
    ompi_coll_base_nbc_request_t super; /* Open MPI's bindings write to its fields */
    struct corale_request core;
    struct operands operands;
    const corale_type *few_types[2];
    struct scratch arrays; /* see copy_arrays */
    struct lane *lane;     /* NULL for an empty call */
    opal_object_t *retained[3];
} corale_request_t;

int requests_open(void);
void requests_close(void);

/* NULL: no memory. */
corale_request_t *request_take(size_t types);
/* Breaks the team, and returns an MPI error code. */
COLD int request_lacks_memory(struct comm *comm);
/* Takes the request and admit's verdict on its call. Returns an MPI error code, or TO_HOST. */
int request_issue(corale_request_t *request, struct comm *comm, enum form form, int verdict, MPI_Request *handle);

INLINE int serve_request(struct comm *comm, const struct mpi_args *args, enum form form, MPI_Request *handle)
{
    corale_request_t *request = request_take(operands_room(args->collective, comm));
    if (UNLIKELY(!request))
        return request_lacks_memory(comm);
    return request_issue(request, comm, form, admit(comm, args, form, &request->operands, &request->core.call), handle);
}
