/* A profiler of the kind that a program links. */
#include "tool.h"

#include <mpi.h>

int tool_allreduces;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    tool_allreduces++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}
