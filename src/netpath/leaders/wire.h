/* Point-to-point messages between leaders. Each function returns an MPI error code. */
#pragma once

#include "shmem/base.h"

#include <mpi.h>

/* A request that has ended. */
struct arrival {
    int index;
    int error;
    MPI_Status status;
};

struct wire {
    /* Tags are below WIRE_TAGS. A synchronous send ends only once it is being received. */
    int (*send)(const void *data, int bytes, bool synchronous, int rank, int tag, MPI_Comm comm, MPI_Request *request);
    int (*receive)(void *data, int bytes, int rank, int tag, MPI_Comm comm, MPI_Request *request);
    /* Lists the requests that have ended, and sets them to MPI_REQUEST_NULL. It drives the host. */
    int (*collect)(MPI_Request *requests, int count, struct arrival *arrivals, int *arrived);
    /* Gives up a request. A receive is cancelled if it still can be. */
    void (*drop)(MPI_Request *request, bool receives);
};

enum { WIRE_TAGS = 32768 }; /* as many as every MPI has */

/* Through MPI's public interface. The communicator must be private, and must return its errors. */
extern const struct wire wire_public;
