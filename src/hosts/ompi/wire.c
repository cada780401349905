/* Leaders' messages go straight to the PML, on the user's communicator. Their tags are negative, so no
 * receive of the user's matches them, and they lie at the far end from those of Open MPI's own collectives. */
#include "hosts/ompi/module.h"

#include <ompi/mca/pml/pml.h>

static int reserved(int tag)
{
    return tag - mca_pml.pml_max_tag;
}

/* The PML has codes of its own. */
static int as_mpi_code(int code)
{
    return code >= 0 ? code : code == OMPI_ERR_OUT_OF_RESOURCE ? MPI_ERR_NO_MEM : MPI_ERR_INTERN;
}

static int send_bytes(const void *data, int bytes, bool synchronous, int rank, int tag, MPI_Comm comm,
                      MPI_Request *request)
{
    mca_pml_base_send_mode_t mode = synchronous ? MCA_PML_BASE_SEND_SYNCHRONOUS : MCA_PML_BASE_SEND_STANDARD;
    return as_mpi_code(MCA_PML_CALL(isend(data, (size_t)bytes, MPI_BYTE, rank, reserved(tag), mode, comm, request)));
}

static int receive_bytes(void *data, int bytes, int rank, int tag, MPI_Comm comm, MPI_Request *request)
{
    return as_mpi_code(MCA_PML_CALL(irecv(data, (size_t)bytes, MPI_BYTE, rank, reserved(tag), comm, request)));
}

static int take_complete(MPI_Request *requests, int count, struct arrival *arrivals)
{
    int arrived = 0;
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL || !REQUEST_COMPLETE(requests[i]))
            continue;
        atomic_thread_fence(memory_order_acquire);
        const MPI_Status *status = &requests[i]->req_status;
        arrivals[arrived++] = (struct arrival){i, as_mpi_code(status->MPI_ERROR), *status};
        ompi_request_free(&requests[i]);
    }
    return arrived;
}

/* On a crowded node Open MPI yields after polling, even if a message has just come. corale's wait yields for
 * itself, and only when nothing has. The switch is global, so other threads forbid using it. */
static void poll_network(void)
{
    bool yields = !opal_using_threads() && opal_progress_set_yield_when_idle(false);
    opal_progress();
    if (yields)
        opal_progress_set_yield_when_idle(true);
}

/* This may run in corale's own progress callback, which does nothing when it is entered again. */
static int collect(MPI_Request *requests, int count, struct arrival *arrivals, int *arrived)
{
    *arrived = take_complete(requests, count, arrivals);
    if (*arrived == 0) {
        poll_network();
        *arrived = take_complete(requests, count, arrivals);
    }
    return MPI_SUCCESS;
}

static void drop(MPI_Request *request, bool receives)
{
    if (receives)
        ompi_request_cancel(*request);
    ompi_request_free(request);
}

const struct wire wire_pml = {send_bytes, receive_bytes, collect, drop};
