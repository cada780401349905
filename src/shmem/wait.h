/* The escalating wait: spin, drive the host, yield, sleep. */
#pragma once

#include "shmem/base.h"

#include <sched.h>

/* A sleeper sets the bell of the rank that it waits for. The owner reads it without a fence and may just
 * miss it; that costs one nap, since every sleep is short. */
typedef _Atomic uint32_t bell_t;

void bell_wake(bell_t *bell) PRIVATE_API(bell_wake);

INLINE void bell_ring(bell_t *bell)
{
    if (UNLIKELY(atomic_load_explicit(bell, memory_order_relaxed)))
        bell_wake(bell);
}

enum crowding {
    CROWDING_NONE,
    CROWDING_CPUS,  /* more ranks than CPUs: spinning keeps a peer from running */
    CROWDING_QUOTA, /* more ranks than a cgroup pays for: even yielding spends the peers' time */
};

struct manners {
    enum crowding crowding;
    void (*progress)(void *context); /* the host's; may be NULL */
    void *context;
    bool behind_leader;           /* the awaited rank may itself be waiting for a network */
    _Atomic unsigned vain_yields; /* in a row: they let nobody else run */
};

/* All zeros starts a wait. */
struct waiter {
    unsigned polls;
    unsigned moves; /* for the caller: how far the work had come when the wait began */
    bool armed;
    bool restless; /* the host has work to do */
    long switches; /* of context, when last counted */
    uint64_t yield_at;
    uint64_t sleep_at;
    uint64_t idle_progress; /* the shortest that the host's progress has taken */
};

/* Between two polls on a crowded CPU. The awaited rank may be in a send that needs this rank's host. Driving the host
 * takes the place of every second yield, as it may yield itself, and two in a row would let a round of ranks pass. */
INLINE bool waiter_pass_turn(const struct waiter *waiter, const struct manners *manners)
{
    if (waiter->polls % 2 || !manners->progress)
        return sched_yield() == 0;
    manners->progress(manners->context);
    return true;
}

/* Call after a failed poll. True: poll again at once. False: do other work, then waiter_rest. */
INLINE bool waiter_spin(struct waiter *waiter, const struct manners *manners)
{
    enum { EAGER_POLLS = 256, POLLS_PER_REST = 64, TURNS_PER_REST = 32 };
    if (waiter->armed || waiter->restless || manners->crowding == CROWDING_QUOTA)
        return false;
    waiter->polls++;
    if (manners->crowding == CROWDING_CPUS)
        return waiter->polls % TURNS_PER_REST != 0 && waiter_pass_turn(waiter, manners);
    if (waiter->polls < EAGER_POLLS)
        return true;
    cpu_relax();
    return waiter->polls % POLLS_PER_REST != 0;
}

/* Returns within a nap, or sooner if `bell`, which may be NULL, rings. */
void waiter_rest(struct waiter *waiter, struct manners *manners, bell_t *bell);

/* For a caller that polls instead of waiting: drives the host, and yields if the CPUs are crowded. */
void waiter_give_way(const struct manners *manners);
