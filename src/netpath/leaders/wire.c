#include "netpath/leaders/wire.h"

static int send(const void *data, int bytes, bool synchronous, int rank, int tag, MPI_Comm comm, MPI_Request *request)
{
    if (synchronous) /* the address of either would be bound when a preload loads, perhaps before MPI does */
        return PMPI_Issend(data, bytes, MPI_BYTE, rank, tag, comm, request);
    return PMPI_Isend(data, bytes, MPI_BYTE, rank, tag, comm, request);
}

static int receive(void *data, int bytes, int rank, int tag, MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Irecv(data, bytes, MPI_BYTE, rank, tag, comm, request);
}

static int collect(MPI_Request *requests, int count, struct arrival *arrivals, int *arrived)
{
    int indices[count];
    MPI_Status statuses[count];
    int error_class = MPI_SUCCESS;
    int code = PMPI_Testsome(count, requests, arrived, indices, statuses);
    if (code != MPI_SUCCESS &&
        (PMPI_Error_class(code, &error_class) != MPI_SUCCESS || error_class != MPI_ERR_IN_STATUS))
        return code;
    for (int i = 0; i < *arrived; i++)
        arrivals[i] = (struct arrival){indices[i], code == MPI_SUCCESS ? code : statuses[i].MPI_ERROR, statuses[i]};
    return MPI_SUCCESS;
}

static void drop(MPI_Request *request, bool receives)
{
    if (receives)
        PMPI_Cancel(request);
    PMPI_Request_free(request);
}

const struct wire wire_public = {send, receive, collect, drop};
