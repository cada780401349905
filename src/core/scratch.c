#include "core/scratch.h"

#include <pthread.h>
#include <stdlib.h>

enum { SMALL = 2 * KIB, SHELF_PIECES = 24, SHELF_BYTES = 8 * MIB };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct scratch shelf[SHELF_PIECES];
static size_t shelved;
static size_t shelved_bytes;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* The latest piece is the likeliest to be cached. One that is too short makes way for a longer one. */
static struct scratch unshelve(void)
{
    take_lock();
    struct scratch piece = shelved ? shelf[--shelved] : (struct scratch){0};
    shelved_bytes -= piece.bytes;
    drop_lock();
    return piece;
}

bool scratch_fit(struct scratch *scratch, size_t bytes)
{
    if (scratch->bytes < bytes && scratch->bytes <= SMALL && bytes > SMALL) {
        scratch_free(scratch);
        *scratch = unshelve();
    }
    if (scratch->bytes < bytes) {
        scratch_free(scratch);
        scratch->data = aligned_alloc(LINE, round_up(bytes, LINE));
        scratch->bytes = scratch->data ? round_up(bytes, LINE) : 0;
    }
    return scratch->bytes >= bytes;
}

void scratch_shelve(struct scratch *scratch)
{
    if (scratch->bytes <= SMALL)
        return;
    take_lock();
    if (shelved < SHELF_PIECES && shelved_bytes + scratch->bytes <= SHELF_BYTES) {
        shelf[shelved++] = *scratch;
        shelved_bytes += scratch->bytes;
        scratch->data = NULL;
    }
    drop_lock();
    scratch_free(scratch);
}

void scratch_free(struct scratch *scratch)
{
    free(scratch->data);
    *scratch = (struct scratch){0};
}
