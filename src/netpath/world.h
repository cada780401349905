/* MPI_COMM_WORLD and MPI_COMM_SELF, which a program with sessions may never have, or may outlive. */
#pragma once

#include "shmem/base.h"

#include <mpi.h>

INLINE bool world_is_over(void)
{
    int finalized = 0;
    return PMPI_Finalized(&finalized) != MPI_SUCCESS || finalized;
}

INLINE bool world_exists(void)
{
    int initialized = 0;
    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized && !world_is_over();
}
