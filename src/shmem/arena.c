#include "shmem/arena.h"

#include "shmem/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Unused ranges, by rising offset, never adjacent. */
struct gap {
    size_t start, end;
    struct gap *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct segment arena;
static struct gap *gaps;
static _Atomic bool keeps_pages;

/* The mapping stays, since the child may still read shared buffers. */
static void forget_in_child(void)
{
    if (arena.base)
        close(arena.address.descriptor);
    arena.base = NULL;
    for (struct gap *next; gaps; gaps = next) {
        next = gaps->next;
        free(gaps);
    }
    pthread_mutex_unlock(&lock);
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Fork takes locks in the reverse order of these priorities: the innermost has the lowest. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, forget_in_child);
}

static bool add_gap(size_t start, size_t end)
{
    struct gap **link = &gaps;
    while (*link && (*link)->end < start)
        link = &(*link)->next;
    struct gap *gap = *link;
    if (gap && gap->start == end) {
        gap->start = start;
    } else if (gap && gap->end == start) {
        struct gap *next = gap->next;
        gap->end = end;
        if (next && next->start == end) {
            *gap = (struct gap){gap->start, next->end, next->next};
            free(next);
        }
    } else {
        struct gap *added = malloc(sizeof *added);
        if (!added)
            return false; /* loses addresses, but no memory */
        *added = (struct gap){start, end, gap};
        *link = added;
    }
    return true;
}

/* Returns 0, which is never free, if nothing fits. */
static size_t take_gap(size_t bytes, size_t alignment)
{
    for (struct gap **link = &gaps; *link; link = &(*link)->next) {
        struct gap *gap = *link;
        size_t skipped = gap->start;
        size_t start = round_up(skipped, alignment);
        if (start > gap->end || bytes > gap->end - start)
            continue;
        gap->start = start + bytes;
        if (gap->start == gap->end) {
            *link = gap->next;
            free(gap);
        }
        if (skipped < start)
            add_gap(skipped, start);
        return start;
    }
    return 0;
}

/* All arenas lie on huge-page borders and fill in the same order. From one offset, all peers' mailboxes would compete
 * for one set of the TLB. The first page holds the nonce. */
static size_t first_offset(void)
{
    size_t pages = min_size(HUGE_PAGE, arena.address.span / 16) / segment_page();
    return (1 + arena.address.nonce % max_size(pages, 1)) * segment_page();
}

corale_status arena_open(size_t span, size_t room, const struct segment **segment)
{
    take_lock();
    corale_status status = CORALE_OK;
    if (!arena.base && (status = segment_create(&arena, span + HUGE_PAGE, room)) == CORALE_OK &&
        !add_gap(first_offset(), arena.address.span)) {
        segment_detach(&arena.address, arena.base);
        close(arena.address.descriptor);
        arena.base = NULL;
        status = FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }
    drop_lock();
    *segment = &arena;
    return status;
}

static corale_status populate(char *start, size_t bytes, struct placement placement)
{
    corale_status status = placement_apply(start, bytes, placement);
    return status != CORALE_OK ? status : segment_reserve(&arena, (size_t)(start - arena.base), bytes);
}

static void give_back(size_t offset, size_t bytes)
{
    take_lock();
    add_gap(offset, offset + bytes);
    drop_lock();
}

corale_status arena_alloc(size_t bytes, size_t alignment, struct placement placement, char **start)
{
    take_lock();
    size_t offset = take_gap(bytes, alignment);
    drop_lock();
    if (!offset)
        return FAIL(CORALE_ERR_RESOURCE, "no room for %zu more bytes in an arena of %zu: see CORALE_SHARED_LIMIT",
                    bytes, (size_t)arena.address.span);
    *start = arena.base + offset;
    corale_status status = populate(*start, bytes, placement);
    if (status != CORALE_OK)
        give_back(offset, bytes);
    return status;
}

void arena_free(char *start, size_t bytes)
{
    if (!arena_holds(start))
        return; /* inherited through fork: the parent still uses it */
    size_t offset = (size_t)(start - arena.base);
    if (keeps_pages)
        memset(start, 0, bytes);
    else
        segment_discard(&arena, offset, bytes);
    give_back(offset, bytes);
}

void arena_keep_pages(void)
{
    keeps_pages = true;
}

corale_status arena_replace(char *start, size_t bytes, struct placement placement)
{
    segment_discard(&arena, (size_t)(start - arena.base), bytes);
    return populate(start, bytes, placement);
}

bool arena_holds(const void *start)
{
    take_lock();
    bool inside = arena.base && (uintptr_t)start - (uintptr_t)arena.base < arena.address.span;
    drop_lock();
    return inside;
}
