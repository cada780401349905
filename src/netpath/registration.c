#include "netpath/registration.h"

#include "shmem/arena.h"

#include <mpi.h>
#include <pthread.h>
#include <string.h>

/* Open MPI, UCX and libfabric watch madvise. MVAPICH2 watches only munmap and sbrk. */
static void look_at_host(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    PMPI_Get_library_version(version, &length);
    if (strstr(version, "MVAPICH2"))
        arena_keep_pages();
}

void registration_protect(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_at_host);
}
