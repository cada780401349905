/* corale for a program or library that uses MPI: a team from a communicator, on one node or on many.
 *
 * Link libcorale-mpi under Open MPI, or libcorale-mpi-mpich under MPICH, and libcorale. */
#ifndef CORALE_MPI_H
#define CORALE_MPI_H

#include <corale.h>

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective over an intracommunicator. Succeeds on all ranks or on none. The team has the communicator's
 * ranks, and works with all of corale.h. It has a communicator of its own, so `comm` may be freed at once.
 * Free it with corale_team_free, before MPI_Finalize.
 *
 * A team that spans nodes offers barrier, bcast, reduce, allreduce, gather, scatter and allgather, in every
 * form. Its other calls return CORALE_ERR_UNSUPPORTED on all ranks and change nothing. So does an op that
 * does not commute, unless the ranks of each node are consecutive.
 *
 * corale calls MPI from any thread that runs, starts, tests or waits for one of its calls, so MPI's thread level
 * must allow that. An MPI error breaks the team, and comes back as CORALE_ERR_HOST. */
CORALE_API corale_status corale_team_from_mpi(MPI_Comm comm, corale_team **team);

#ifdef __cplusplus
}
#endif

#endif
