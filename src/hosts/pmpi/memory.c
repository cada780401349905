/* MPI_Alloc_mem hands out shared buffers, on which collectives need no staging copy. */
#include "core/settings.h"
#include "hosts/pmpi/host.h"
#include "shmem/buffers.h"

#include <mpi.h>
#include <pthread.h>
#include <string.h>

/* Smaller ones are never lent, and would waste most of a page. */
enum { SMALLEST_SHARED = 16 * KIB };

/* Fresh pages cost many times as much as a collective on them, and some programs allocate in every step. So the latest
 * freed buffers are kept, as malloc would. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idle {
    void *start;
    size_t bytes;
} idle[8]; /* the oldest first */
static size_t idle_count;
static size_t idle_bytes;

static void *take_idle(size_t index)
{
    void *start = idle[index].start;
    idle_bytes -= idle[index].bytes;
    memmove(&idle[index], &idle[index + 1], (--idle_count - index) * sizeof *idle);
    return start;
}

/* NULL if none fits, with at most half of it to spare. */
static void *reuse(size_t bytes)
{
    void *start = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = idle_count; !start && i-- > 0;)
        if (idle[i].bytes >= bytes && idle[i].bytes / 2 <= bytes)
            start = take_idle(i);
    pthread_mutex_unlock(&lock);
    return start;
}

static bool keep(struct idle buffer)
{
    size_t limit = settings_get()->memory / 2;
    if (buffer.bytes > limit)
        return false;
    pthread_mutex_lock(&lock);
    while (idle_count == COUNT_OF(idle) || idle_bytes + buffer.bytes > limit)
        buffer_free(take_idle(0));
    idle[idle_count++] = buffer;
    idle_bytes += buffer.bytes;
    pthread_mutex_unlock(&lock);
    return true;
}

CORALE_API int PMPI_Alloc_mem(MPI_Aint bytes, MPI_Info info, void *result)
{
    int keys = 0;
    host_attach();
    /* A hint may ask for a kind of memory, or an alignment, that only the host knows. */
    if (info != MPI_INFO_NULL)
        PMPI_Info_get_nkeys(info, &keys);
    void *buffer = NULL;
    if (bytes < SMALLEST_SHARED || keys || !result ||
        (!(buffer = reuse((size_t)bytes)) && corale_alloc((size_t)bytes, &buffer) != CORALE_OK))
        return HOST(PMPI_Alloc_mem)(bytes, info, result);
    *(void **)result = buffer;
    return MPI_SUCCESS;
}
ALSO_AS_MPI(Alloc_mem)

CORALE_API int PMPI_Free_mem(void *buffer)
{
    size_t bytes = buffer_bytes(buffer);
    if (!bytes)
        return HOST(PMPI_Free_mem)(buffer);
    if (!keep((struct idle){buffer, bytes}))
        buffer_free(buffer);
    return MPI_SUCCESS;
}
ALSO_AS_MPI(Free_mem)
