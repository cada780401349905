#include "shmem/buffers.h"

#include "shmem/arena.h"
#include "shmem/error.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; older kernels refuse it, which is fine */
#endif

struct buffer {
    char *start;
    size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live; /* a tsearch tree of struct buffer */
static _Atomic size_t live_bytes;
static struct buffer idle[8]; /* the oldest first */
static size_t idle_count;
static size_t idle_bytes;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* They lie in the parent's arena. */
static void forget_in_child(void)
{
    idle_count = idle_bytes = 0;
    drop_lock();
}

__attribute__((constructor(102))) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, forget_in_child);
}

/* ---- Idle buffers. These need the lock. ---- */

static struct buffer take_idle(size_t index)
{
    struct buffer buffer = idle[index];
    idle_bytes -= buffer.bytes;
    memmove(&idle[index], &idle[index + 1], (--idle_count - index) * sizeof *idle);
    return buffer;
}

static void trim_idle(size_t most, size_t most_bytes)
{
    while (idle_count > most || idle_bytes > most_bytes) {
        struct buffer oldest = take_idle(0);
        arena_free(oldest.start, oldest.bytes);
    }
}

/* One of up to twice the size. If there is none, it leaves `room` for a new one, and returns no start. */
static struct buffer reuse(size_t bytes, size_t room)
{
    for (size_t i = idle_count; i-- > 0;)
        if (idle[i].bytes >= bytes && idle[i].bytes / 2 <= bytes)
            return take_idle(i);
    trim_idle(COUNT_OF(idle), room - min_size(room, bytes));
    return (struct buffer){NULL, bytes};
}

/* ---- Live buffers ---- */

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
    take_lock();
    bool stored = tsearch(record, &live, by_start) != NULL;
    drop_lock();
    if (!stored)
        free(record);
    return stored;
}

static corale_status make(struct buffer *made, struct placement placement, bool huge_pages)
{
    /* Collapsing gathers a huge page's worth on one node, which would undo interleaving. */
    bool huge = huge_pages && made->bytes >= HUGE_PAGE && placement.node != PLACE_INTERLEAVED;
    corale_status status = arena_alloc(made->bytes, huge ? HUGE_PAGE : segment_page(), placement, &made->start);
    /* The kernel does not collapse pages that are reserved but were never touched. */
    if (status == CORALE_OK && huge && madvise(made->start, made->bytes, MADV_POPULATE_WRITE) == 0)
        madvise(made->start, made->bytes, MADV_COLLAPSE);
    return status;
}

corale_status buffer_alloc(size_t bytes, size_t limit, struct placement placement, bool huge_pages, void **buffer)
{
    size_t room = limit - min_size(limit, live_bytes);
    if (bytes > room)
        return FAIL(CORALE_ERR_RESOURCE, "%zu more bytes of shared buffers would pass CORALE_SHARED_LIMIT, %zu", bytes,
                    limit);
    take_lock();
    struct buffer made = reuse(round_up(max_size(bytes, 1), segment_page()), room);
    drop_lock();
    corale_status status = made.start ? CORALE_OK : make(&made, placement, huge_pages);
    if (status != CORALE_OK) {
        take_lock();
        trim_idle(0, 0);
        drop_lock();
        if ((status = make(&made, placement, huge_pages)) != CORALE_OK)
            return status;
    }
    if (!remember(made)) {
        arena_free(made.start, made.bytes);
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }
    live_bytes += made.bytes;
    *buffer = made.start;
    return CORALE_OK;
}

bool buffer_free(void *buffer, size_t keep)
{
    struct buffer key = {.start = buffer};
    take_lock();
    struct buffer **found = tfind(&key, &live, by_start);
    struct buffer *record = found ? *found : NULL;
    bool kept = record && record->bytes <= keep && arena_holds(buffer);
    if (record) {
        tdelete(&key, &live, by_start);
        live_bytes -= record->bytes;
    }
    if (kept) {
        trim_idle(COUNT_OF(idle) - 1, keep - record->bytes);
        idle[idle_count++] = *record;
        idle_bytes += record->bytes;
    }
    drop_lock();
    if (!record)
        return false;
    if (!kept)
        arena_free(record->start, record->bytes);
    free(record);
    return true;
}
