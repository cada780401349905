/* Other processes' arenas, each mapped once however many teams share it. Thread-safe. */
#pragma once

#include "shmem/segment.h"

#include <urcu/list.h>

struct peer {
    char *base;
    struct segment_address address;
    _Atomic uint64_t nonce; /* the address's, for readers that are not users yet */
    _Atomic int users;      /* negative while the entry is vacant */
    struct cds_list_head link;
};

corale_status peer_acquire(const struct segment_address *address, struct peer **peer);
/* The mapping stays for the next team, until its owner has died. */
void peer_release(struct peer *peer);
/* Unmaps the unused arenas of dead processes. Asking is slow, so unless a death is likely, it looks only once a second
 * or when the table has doubled. */
void peers_sweep(bool after_death);
