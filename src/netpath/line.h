/* A private communicator, so that corale's messages never match a user's. It returns its errors. */
#pragma once

#include "shmem/base.h"

#include <mpi.h>

/* Collective. The same ranks as `comm`, whose error handler and attributes are left alone. */
corale_status line_open(MPI_Comm comm, MPI_Comm *line);
void line_close(MPI_Comm *line); /* MPI_COMM_NULL is ignored */

/* An MPI may have as few as 2,048 communicators, and the program must keep most of them. */
bool line_is_affordable(void);
