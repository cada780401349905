#include "shmem/peers.h"

#include "shmem/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <urcu/rculist.h>
#include <urcu/urcu-bp.h>

enum { BUCKETS = 256, FIRST_SWEEP = 8 };

/* Every new team looks up all its members, and nearly always finds them: readers take no lock. */
static struct cds_list_head table[BUCKETS];
static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;
static _Atomic size_t entries;
static _Atomic size_t next_sweep = FIRST_SWEEP;

static void before_fork(void)
{
    pthread_mutex_lock(&writers);
    urcu_bp_before_fork();
}

static void after_fork_in_parent(void)
{
    urcu_bp_after_fork_parent();
    pthread_mutex_unlock(&writers);
}

static void after_fork_in_child(void)
{
    urcu_bp_after_fork_child();
    pthread_mutex_unlock(&writers);
}

__attribute__((constructor(103))) static void set_up(void)
{
    for (size_t i = 0; i < BUCKETS; i++)
        CDS_INIT_LIST_HEAD(&table[i]);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static bool add_user(struct peer *peer)
{
    int users = atomic_load(&peer->users);
    while (users >= 0 && !atomic_compare_exchange_weak(&peer->users, &users, users + 1)) {
    }
    return users >= 0;
}

static struct peer *find(uint64_t nonce)
{
    struct peer *found = NULL;
    struct peer *peer = NULL;
    urcu_bp_read_lock();
    cds_list_for_each_entry_rcu (peer, &table[nonce % BUCKETS], link)
        if (!found && peer->address.nonce == nonce && add_user(peer))
            found = peer;
    urcu_bp_read_unlock();
    return found;
}

static corale_status attach(const struct segment_address *address, struct peer **attached)
{
    struct peer *peer = malloc(sizeof *peer);
    if (!peer)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    corale_status status = segment_attach(address, &peer->base);
    if (status != CORALE_OK) {
        free(peer);
        return status;
    }
    peer->address = *address;
    atomic_init(&peer->users, 1);
    cds_list_add_rcu(&peer->link, &table[address->nonce % BUCKETS]);
    entries++;
    *attached = peer;
    return CORALE_OK;
}

corale_status peer_acquire(const struct segment_address *address, struct peer **peer)
{
    if ((*peer = find(address->nonce)))
        return CORALE_OK;
    pthread_mutex_lock(&writers);
    corale_status status = (*peer = find(address->nonce)) ? CORALE_OK : attach(address, peer);
    pthread_mutex_unlock(&writers);
    return status;
}

void peer_release(struct peer *peer)
{
    atomic_fetch_sub(&peer->users, 1);
}

void peers_sweep(void)
{
    if (entries < next_sweep)
        return;
    pthread_mutex_lock(&writers);
    for (size_t i = 0; i < BUCKETS; i++) {
        struct peer *peer = NULL;
        struct peer *next = NULL;
        cds_list_for_each_entry_safe (peer, next, &table[i], link) {
            int unused = 0;
            if (peer->users != 0 || process_lives(peer->address.owner) ||
                !atomic_compare_exchange_strong(&peer->users, &unused, -1))
                continue;
            cds_list_del_rcu(&peer->link);
            urcu_bp_synchronize_rcu();
            segment_detach(&peer->address, peer->base);
            free(peer);
            entries--;
        }
    }
    next_sweep = max_size(2 * entries, FIRST_SWEEP);
    pthread_mutex_unlock(&writers);
}
