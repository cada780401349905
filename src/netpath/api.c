/* corale_mpi.h. */
#include "netpath/comm.h"
#include "netpath/line.h"
#include "netpath/world.h"

#include <corale_mpi.h>

#include <stdlib.h>

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    const struct comm *comm = context;
    return PMPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm->handle);
}

/* The team's communicator is a line already. */
static const struct mpi_host host = {
    .allgather = allgather, .progress = comm_probe, .wire = &wire_public, .has_no_fallback = true};

static void forget(void *context)
{
    struct comm *comm = context;
    line_close(&comm->handle);
    free(comm);
}

static corale_status check(MPI_Comm handle)
{
    int inter = 0;
    if (world_is_over())
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_from_mpi: MPI has been finalized");
    if (handle == MPI_COMM_NULL || PMPI_Comm_test_inter(handle, &inter) != MPI_SUCCESS || inter)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_from_mpi: `comm` is not an intracommunicator");
    return CORALE_OK;
}

/* The ranks go on only if all of them have their state. */
static corale_status adopt(MPI_Comm line, struct comm **adopted)
{
    int rank = 0;
    int size = 0;
    struct comm *comm = malloc(sizeof *comm);
    int ready = comm != NULL;
    int code = PMPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_LAND, line);
    if (!comm || code != MPI_SUCCESS || !ready) {
        free(comm);
        return code != MPI_SUCCESS ? FAIL(CORALE_ERR_HOST, "the host's allreduce failed with %d", code)
                                   : FAIL(CORALE_ERR_RESOURCE, "a rank is out of memory");
    }
    PMPI_Comm_rank(line, &rank);
    PMPI_Comm_size(line, &size);
    comm_open(comm, line, rank, size, false, &host);
    *adopted = comm;
    return CORALE_OK;
}

corale_status corale_team_from_mpi(MPI_Comm comm, corale_team **team)
{
    MPI_Comm line = MPI_COMM_NULL;
    struct comm *state = NULL;
    if (!team)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_from_mpi: `team` is NULL");
    *team = NULL;
    corale_status status = check(comm);
    if (status == CORALE_OK && (status = line_open(comm, &line)) == CORALE_OK &&
        (status = adopt(line, &state)) == CORALE_OK)
        status = comm_form_team(state);
    if (status != CORALE_OK) {
        line_close(&line);
        free(state);
        return status;
    }
    *team = state->team;
    (*team)->farewell = (struct farewell){forget, state};
    return CORALE_OK;
}
