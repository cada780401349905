/* MPI_Alloc_mem hands out shared buffers, on which collectives need no staging copy. */
#include "core/form.h"
#include "core/settings.h"
#include "hosts/pmpi/host.h"
#include "netpath/registration.h"
#include "shmem/buffers.h"

#include <mpi.h>

/* Smaller ones are never lent, and would waste most of a page. */
enum { SMALLEST_SHARED = 16 * KIB };

/* The program has not asked for shared memory, and the host needs /dev/shm for its own. */
static bool is_affordable(size_t bytes)
{
    const struct segment *arena = NULL;
    return form_open_arena(&arena) == CORALE_OK && segment_can_spare(arena, bytes);
}

CORALE_API int PMPI_Alloc_mem(MPI_Aint bytes, MPI_Info info, void *result)
{
    int keys = 0;
    host_attach();
    registration_protect();
    /* A hint may ask for a kind of memory, or an alignment, that only the host knows. */
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &keys);
    void *buffer = NULL;
    if (bytes < SMALLEST_SHARED || keys || !result || !is_affordable((size_t)bytes) ||
        corale_alloc((size_t)bytes, &buffer) != CORALE_OK)
        return HOST(PMPI_Alloc_mem)(bytes, info, result);
    *(void **)result = buffer;
    return MPI_SUCCESS;
}
ALSO_AS_MPI(Alloc_mem, (MPI_Aint bytes, MPI_Info info, void *result), (bytes, info, result))

/* Fresh pages cost many times as much as a collective on them, and some programs allocate in every step. */
CORALE_API int PMPI_Free_mem(void *buffer)
{
    return buffer_free(buffer, settings_get()->memory / 2) ? MPI_SUCCESS : HOST(PMPI_Free_mem)(buffer);
}
ALSO_AS_MPI(Free_mem, (void *buffer), (buffer))
