#include "shmem/pool.h"

#include "shmem/arena.h"
#include "shmem/error.h"

#include <pthread.h>
#include <stdlib.h>

enum { RINGS_SHARE = 4 }; /* rings get a quarter of the budget, control blocks the rest */

struct shelf {
    struct pooled *idle;
    size_t idle_bytes;
    size_t total_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shelf controls;
static struct shelf rings;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static struct pooled *unshelve(struct shelf *shelf, struct pooled **link)
{
    struct pooled *item = *link;
    *link = item->next;
    shelf->idle_bytes -= item->bytes;
    return item;
}

static void forget_in_child(void)
{
    while (controls.idle)
        free(unshelve(&controls, &controls.idle));
    while (rings.idle)
        free(unshelve(&rings, &rings.idle));
    controls.total_bytes = rings.total_bytes = 0;
    drop_lock();
}

__attribute__((constructor(102))) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, forget_in_child);
}

static struct pooled *reuse(struct shelf *shelf, size_t bytes, int node)
{
    for (struct pooled **link = &shelf->idle; *link; link = &(*link)->next)
        if ((*link)->bytes == bytes && (*link)->placement.node == node)
            return unshelve(shelf, link);
    return NULL;
}

static corale_status grow(struct shelf *shelf, size_t bytes, struct placement placement, struct pooled **made)
{
    struct pooled *item = malloc(sizeof *item);
    if (!item)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    *item = (struct pooled){.bytes = bytes, .placement = placement};
    corale_status status = arena_alloc(bytes, segment_page(), placement, &item->start);
    if (status != CORALE_OK) {
        free(item);
        return status;
    }
    shelf->total_bytes += bytes;
    *made = item;
    return CORALE_OK;
}

static void give(struct shelf *shelf, struct pooled *item)
{
    take_lock();
    item->next = shelf->idle;
    shelf->idle = item;
    shelf->idle_bytes += item->bytes;
    drop_lock();
}

corale_status pool_take_control(size_t bytes, size_t budget, struct placement placement, struct pooled **block)
{
    corale_status status = CORALE_OK;
    bytes = round_up(bytes, segment_page());
    take_lock();
    if (controls.idle)
        *block = unshelve(&controls, &controls.idle);
    else if (controls.total_bytes + bytes + segment_page() > budget - budget / RINGS_SHARE)
        status = FAIL(CORALE_ERR_RESOURCE, "the memory budget of %zu bytes is used up: see CORALE_MEMORY", budget);
    else
        status = grow(&controls, bytes, placement, block);
    drop_lock();
    return status;
}

corale_status pool_move(struct pooled *block, struct placement placement)
{
    /* A process that nobody bound wanders between nodes: following it is not worth new pages. */
    if (block->placement.node == placement.node || !(placement.required || block->placement.required))
        return CORALE_OK;
    block->placement = placement;
    corale_status status = arena_replace(block->start, block->bytes, placement);
    if (status != CORALE_OK)
        block->bytes = 0;
    return status;
}

void pool_give_control(struct pooled *block)
{
    if (block->bytes)
        give(&controls, block);
    else
        free(block);
}

/* The last eighth of the limit is for loans. The quarter before it goes in small rings, which spare many teams the
 * worst. Of the rest, each ring may have a quarter of what is left. */
static size_t fair_allowance(size_t left, size_t limit)
{
    enum { SMALL_RING = 32 * KIB };
    size_t for_small = left - min_size(left, limit / 8);
    size_t for_large = for_small - min_size(for_small, limit / 4);
    return max_size(for_large / 4, min_size(for_small, SMALL_RING));
}

static struct pooled *make_ring(size_t bytes, size_t limit, struct placement placement)
{
    while (rings.idle && rings.total_bytes + bytes > limit) {
        struct pooled *unwanted = unshelve(&rings, &rings.idle);
        rings.total_bytes -= unwanted->bytes;
        arena_free(unwanted->start, unwanted->bytes);
        free(unwanted);
    }
    struct pooled *ring = NULL;
    grow(&rings, bytes, placement, &ring);
    return ring;
}

struct pooled *pool_take_ring(size_t above, size_t wanted, enum allowance allowance, size_t budget,
                              struct placement placement)
{
    size_t limit = budget / RINGS_SHARE;
    take_lock();
    size_t left = limit - min_size(limit, rings.total_bytes - rings.idle_bytes);
    size_t most = allowance == ALLOWANCE_LOAN ? left : fair_allowance(left, limit);
    size_t bytes = wanted;
    while (bytes > most)
        bytes /= 2;
    struct pooled *ring = NULL;
    for (; !ring && bytes > above && bytes >= segment_page(); bytes /= 2) /* the arena or its file system may be full */
        if (!(ring = reuse(&rings, bytes, placement.node)))
            ring = make_ring(bytes, limit, placement);
    drop_lock();
    return ring;
}

void pool_give_ring(struct pooled *ring)
{
    if (ring)
        give(&rings, ring);
}
