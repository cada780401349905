/* A private communicator, so that corale's messages never match a user's. It returns its errors. */
#pragma once

#include "shmem/base.h"

#include <mpi.h>

/* Collective. The same ranks as `comm`, whose error handler and attributes are left alone. */
corale_status line_open(MPI_Comm comm, MPI_Comm *line);
void line_close(MPI_Comm *line); /* MPI_COMM_NULL is ignored */

/* Whether a line may be opened without the program's asking. An MPI may have as few as 2,048 communicators, and the
 * program must keep most of them. */
corale_status line_check(void);

/* Open MPI makes one communicator at a time, so opening a line could wait for an MPI_Comm_idup that other ranks join
 * only later. One counts as under way until its copy is seen in use. */
void line_expect_idup(MPI_Comm copy);
void line_see_in_use(MPI_Comm comm);
