#include "netpath/line.h"

#include "netpath/world.h"
#include "shmem/error.h"

enum { AFFORDABLE_LINES = 128 };

static _Atomic int open_lines;
static _Atomic bool outlives_world; /* a session does, so MPI can still be called */

/* A dup would run the program's attribute callbacks. */
static int create(MPI_Comm comm, MPI_Comm *line)
{
    MPI_Group group = MPI_GROUP_NULL;
    int code = PMPI_Comm_group(comm, &group);
    if (code == MPI_SUCCESS) {
        code = PMPI_Comm_create(comm, group, line);
        PMPI_Group_free(&group);
    }
    return code;
}

corale_status line_open(MPI_Comm comm, MPI_Comm *line)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    PMPI_Comm_get_errhandler(comm, &handler);
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int code = create(comm, line);
    PMPI_Comm_set_errhandler(comm, handler);
    PMPI_Errhandler_free(&handler);
    if (code != MPI_SUCCESS) {
        *line = MPI_COMM_NULL;
        return FAIL(CORALE_ERR_RESOURCE, "MPI could not make another communicator: error %d", code);
    }
    PMPI_Comm_set_errhandler(*line, MPI_ERRORS_RETURN);
    open_lines++;
    outlives_world = world_is_over();
    return CORALE_OK;
}

void line_close(MPI_Comm *line)
{
    if (*line == MPI_COMM_NULL)
        return;
    open_lines--;
    if (outlives_world || !world_is_over())
        PMPI_Comm_free(line);
}

bool line_is_affordable(void)
{
    return open_lines < AFFORDABLE_LINES;
}
