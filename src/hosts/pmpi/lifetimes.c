/* The calls that end a communicator, or make one in the background. */
#include "hosts/pmpi/comms.h"
#include "hosts/pmpi/host.h"
#include "netpath/line.h"

static int free_by(int (*host_free)(MPI_Comm *), MPI_Comm *handle)
{
    struct dying one;
    comms_start_dying(&one, handle ? *handle : MPI_COMM_NULL);
    return comms_end_dying(&one, host_free(handle));
}

/* MPICH's list of attributes is broken while it deletes them, so none may be added to MPI_COMM_SELF's from here on. */
CORALE_API int PMPI_Finalize(void)
{
    struct dying self;
    derived_stop_keeping();
    comms_start_dying(&self, MPI_COMM_SELF);
    return comms_end_dying(&self, HOST(PMPI_Finalize)());
}
ALSO_AS_MPI(Finalize, (void), ())

CORALE_API int PMPI_Comm_free(MPI_Comm *handle)
{
    return free_by(HOST(PMPI_Comm_free), handle);
}
ALSO_AS_MPI(Comm_free, (MPI_Comm * handle), (handle))

CORALE_API int PMPI_Comm_disconnect(MPI_Comm *handle)
{
    return free_by(HOST(PMPI_Comm_disconnect), handle);
}
ALSO_AS_MPI(Comm_disconnect, (MPI_Comm * handle), (handle))

#ifdef OPEN_MPI /* which sets the handle at once */
static int expect_copy(int code, const MPI_Comm *copy)
{
    if (code == MPI_SUCCESS)
        line_expect_idup(*copy);
    return code;
}

CORALE_API int PMPI_Comm_idup(MPI_Comm handle, MPI_Comm *copy, MPI_Request *request)
{
    return expect_copy(HOST(PMPI_Comm_idup)(handle, copy, request), copy);
}
ALSO_AS_MPI(Comm_idup, (MPI_Comm handle, MPI_Comm *copy, MPI_Request *request), (handle, copy, request))

/* One preload serves versions 4 and 5. A program may find this function and take the host to have it. */
CORALE_API int PMPI_Comm_idup_with_info(MPI_Comm handle, MPI_Info info, MPI_Comm *copy, MPI_Request *request)
{
    __typeof__(PMPI_Comm_idup_with_info) *with_info = HOST(PMPI_Comm_idup_with_info);
    return with_info ? expect_copy(with_info(handle, info, copy, request), copy)
                     : PMPI_Comm_idup(handle, copy, request);
}
ALSO_AS_MPI(Comm_idup_with_info, (MPI_Comm handle, MPI_Info info, MPI_Comm *copy, MPI_Request *request),
            (handle, info, copy, request))
#endif
