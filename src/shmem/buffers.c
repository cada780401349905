#include "shmem/buffers.h"

#include "shmem/arena.h"
#include "shmem/error.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; older kernels refuse it, which is fine */
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live; /* a tsearch tree of struct buffer */
static _Atomic size_t live_bytes;

struct buffer {
    char *start;
    size_t bytes;
};

static int by_start(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct buffer *)left)->start;
    uintptr_t b = (uintptr_t)((const struct buffer *)right)->start;
    return (a > b) - (a < b);
}

static bool remember(struct buffer made)
{
    struct buffer *record = malloc(sizeof *record);
    if (!record)
        return false;
    *record = made;
    pthread_mutex_lock(&lock);
    bool stored = tsearch(record, &live, by_start) != NULL;
    pthread_mutex_unlock(&lock);
    if (!stored)
        free(record);
    return stored;
}

corale_status buffer_alloc(size_t bytes, size_t limit, struct placement placement, bool huge_pages, void **buffer)
{
    if (bytes > limit - min_size(limit, live_bytes))
        return FAIL(CORALE_ERR_RESOURCE, "%zu more bytes of shared buffers would pass CORALE_SHARED_LIMIT, %zu", bytes,
                    limit);
    struct buffer made = {.bytes = round_up(max_size(bytes, 1), segment_page())};
    /* Collapsing gathers a huge page's worth on one node, which would undo interleaving. */
    bool huge = huge_pages && made.bytes >= HUGE_PAGE && placement.node != PLACE_INTERLEAVED;
    corale_status status = arena_alloc(made.bytes, huge ? HUGE_PAGE : segment_page(), placement, &made.start);
    if (status != CORALE_OK)
        return status;
    if (!remember(made)) {
        arena_free(made.start, made.bytes);
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }
    /* The kernel does not collapse pages that are reserved but were never touched. */
    if (huge && madvise(made.start, made.bytes, MADV_POPULATE_WRITE) == 0)
        madvise(made.start, made.bytes, MADV_COLLAPSE);
    live_bytes += made.bytes;
    *buffer = made.start;
    return CORALE_OK;
}

size_t buffer_bytes(void *buffer)
{
    pthread_mutex_lock(&lock);
    struct buffer **found = tfind(&(struct buffer){.start = buffer}, &live, by_start);
    size_t bytes = found ? (*found)->bytes : 0;
    pthread_mutex_unlock(&lock);
    return bytes;
}

bool buffer_free(void *buffer)
{
    struct buffer key = {.start = buffer};
    pthread_mutex_lock(&lock);
    struct buffer **found = tfind(&key, &live, by_start);
    struct buffer *record = found ? *found : NULL;
    if (record)
        tdelete(&key, &live, by_start);
    pthread_mutex_unlock(&lock);
    if (!record)
        return false;
    live_bytes -= record->bytes;
    arena_free(record->start, record->bytes);
    free(record);
    return true;
}
