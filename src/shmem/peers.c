/* Every new team looks up all its members, and nearly always finds them, so readers walk the table without a lock.
 *
 * Entries are reused but never unlinked, which needs liburcu's lists and no grace periods. None of its flavours would
 * do: loading `bp` into a threaded process takes 20 ms, and the others need every thread registered. */
#define URCU_INLINE_SMALL_FUNCTIONS

#include "shmem/peers.h"

#include "shmem/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <urcu/rculist.h>

enum { BUCKETS = 256, FIRST_SWEEP = 8, VACANT = -1 };

static struct cds_list_head table[BUCKETS];
static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;
static _Atomic size_t mapped;
static _Atomic size_t next_sweep = FIRST_SWEEP;
static _Atomic uint64_t sweep_due;

static void take_lock(void)
{
    pthread_mutex_lock(&writers);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&writers);
}

__attribute__((constructor(103))) static void set_up(void)
{
    for (size_t i = 0; i < BUCKETS; i++)
        CDS_INIT_LIST_HEAD(&table[i]);
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* An entry cannot change hands while it has a user, so the nonce is checked again once it has one. */
static bool use_if(struct peer *peer, uint64_t nonce)
{
    int users = peer->nonce == nonce ? peer->users : VACANT;
    while (users != VACANT && !atomic_compare_exchange_weak(&peer->users, &users, users + 1)) {
    }
    if (users == VACANT)
        return false;
    if (peer->nonce == nonce)
        return true;
    peer_release(peer);
    return false;
}

static struct peer *find(uint64_t nonce)
{
    struct peer *peer = NULL;
    cds_list_for_each_entry_rcu (peer, &table[nonce % BUCKETS], link)
        if (use_if(peer, nonce))
            return peer;
    return NULL;
}

static struct peer *vacant_entry(struct cds_list_head *bucket)
{
    struct peer *peer = NULL;
    cds_list_for_each_entry_rcu (peer, bucket, link)
        if (peer->users == VACANT)
            return peer;
    if ((peer = calloc(1, sizeof *peer))) {
        peer->users = VACANT;
        cds_list_add_rcu(&peer->link, bucket);
    }
    return peer;
}

static corale_status attach(const struct segment_address *address, struct peer **attached)
{
    struct peer *peer = vacant_entry(&table[address->nonce % BUCKETS]);
    corale_status status = peer ? segment_attach(address, &peer->base) : FAIL(CORALE_ERR_RESOURCE, "out of memory");
    if (status != CORALE_OK)
        return status;
    peer->address = *address;
    peer->nonce = address->nonce;
    peer->users = 1;
    mapped++;
    *attached = peer;
    return CORALE_OK;
}

corale_status peer_acquire(const struct segment_address *address, struct peer **peer)
{
    if ((*peer = find(address->nonce)))
        return CORALE_OK;
    take_lock();
    corale_status status = (*peer = find(address->nonce)) ? CORALE_OK : attach(address, peer);
    drop_lock();
    return status;
}

void peer_release(struct peer *peer)
{
    atomic_fetch_sub(&peer->users, 1);
}

void peers_sweep(bool after_death)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!after_death && mapped < next_sweep && now < sweep_due)
        return;
    sweep_due = now + SECOND;
    take_lock();
    for (size_t i = 0; i < BUCKETS; i++) {
        struct peer *peer = NULL;
        cds_list_for_each_entry_rcu (peer, &table[i], link) {
            int unused = 0;
            if (peer->users == 0 && !process_lives(peer->address.owner) &&
                atomic_compare_exchange_strong(&peer->users, &unused, VACANT)) {
                segment_detach(&peer->address, peer->base);
                mapped--;
            }
        }
    }
    next_sweep = max_size(2 * mapped, FIRST_SWEEP);
    drop_lock();
}
