#include "netpath/line.h"

#include "netpath/world.h"
#include "shmem/error.h"

#include <pthread.h>
#include <stdlib.h>

enum { AFFORDABLE_LINES = 128 };

static _Atomic int open_lines;
static _Atomic bool outlives_world; /* a session does, so MPI can still be called */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idup {
    MPI_Comm copy;
    struct idup *next;
} * idups;
static _Atomic int pending_idups;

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

void line_expect_idup(MPI_Comm copy)
{
    struct idup *idup = malloc(sizeof *idup);
    pthread_mutex_lock(&lock);
    pending_idups++; /* for good, if there is no memory to note it */
    if (idup) {
        *idup = (struct idup){copy, idups};
        idups = idup;
    }
    pthread_mutex_unlock(&lock);
}

void line_see_in_use(MPI_Comm comm)
{
    if (!pending_idups)
        return;
    pthread_mutex_lock(&lock);
    struct idup **link = &idups;
    while (*link && (*link)->copy != comm)
        link = &(*link)->next;
    struct idup *idup = *link;
    if (idup) {
        *link = idup->next;
        pending_idups--;
    }
    pthread_mutex_unlock(&lock);
    free(idup);
}

corale_status line_check(void)
{
    if (pending_idups)
        return FAIL(CORALE_ERR_RESOURCE, "an MPI_Comm_idup may be under way");
    return open_lines < AFFORDABLE_LINES ? CORALE_OK
                                         : FAIL(CORALE_ERR_RESOURCE, "too many live communicators span nodes");
}
