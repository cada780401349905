#include "shmem/wait.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define YIELD_EVERY (50 * MICROSECOND)
#define OTHERS_RAN (3 * MICROSECOND)
#define SLEEP_AFTER (5 * MILLISECOND) /* waking costs tens of microseconds: about 1% of such a wait */
#define SLEEP_AFTER_UNDER_QUOTA (20 * MICROSECOND)
#define NAP (400 * MICROSECOND)
#define LONGEST_NAP (4 * MILLISECOND)
#define STAY_FOR_HOST (300 * MICROSECOND)
#define HOST_WORK (2 * MICROSECOND)

void bell_wake(bell_t *bell)
{
    atomic_store_explicit(bell, 0, memory_order_relaxed);
    syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX);
}

/* True if the bell has rung. */
static bool nap(bell_t *bell, uint64_t length)
{
    bell_t silent = 1;
    struct timespec limit = {.tv_nsec = (long)length};
    return syscall(SYS_futex, bell ? bell : &silent, FUTEX_WAIT, 1, &limit) == 0 || errno == EAGAIN;
}

static bool progress_is_slow(struct waiter *waiter, const struct manners *manners, uint64_t *now)
{
    uint64_t start = *now;
    manners->progress(manners->context);
    uint64_t took = (*now = clock_ns(CLOCK_MONOTONIC)) - start;
    if (!waiter->idle_progress || took < waiter->idle_progress)
        waiter->idle_progress = took;
    return took > 2 * waiter->idle_progress + HOST_WORK;
}

/* No host says whether its progress did anything, but copying a fragment takes longer than finding nothing to do.
 * So does losing the CPU, or running in caches gone cold, so a call that may have must be slow a second time. */
static bool host_is_working(struct waiter *waiter, const struct manners *manners, uint64_t *now)
{
    for (int tries = 0; tries < 2 && manners->progress && progress_is_slow(waiter, manners, now); tries++) {
        struct rusage usage;
        long earlier = waiter->switches;
        getrusage(RUSAGE_THREAD, &usage);
        if ((waiter->switches = usage.ru_nvcsw + usage.ru_nivcsw) == earlier)
            return true;
        *now = clock_ns(CLOCK_MONOTONIC);
    }
    return false;
}

/* A system call cools the CPU's predictors, which delays the return. So yields grow rarer while they are in vain. */
static uint64_t between_yields(const struct manners *manners)
{
    enum { PER_DOUBLING = 4, MOST_DOUBLINGS = 4 };
    return YIELD_EVERY << min_size(atomic_load_explicit(&manners->vain_yields, memory_order_relaxed) / PER_DOUBLING,
                                   MOST_DOUBLINGS);
}

/* A rank cannot know of other jobs on its CPU, so it yields now and then to find out. */
static void yield(struct waiter *waiter, struct manners *manners, uint64_t now)
{
    sched_yield();
    uint64_t after = clock_ns(CLOCK_MONOTONIC);
    bool others_ran = after - now >= OTHERS_RAN;
    unsigned vain = atomic_load_explicit(&manners->vain_yields, memory_order_relaxed);
    atomic_store_explicit(&manners->vain_yields, others_ran ? 0 : vain + 1, memory_order_relaxed);
    waiter->yield_at = others_ran ? after : after + between_yields(manners);
}

/* Ranks that only yield stay on their CPUs, so busy leaders may share one while idle ranks fill another. Once the idle
 * ones sleep, the kernel spreads the rest. */
static uint64_t patience(const struct manners *manners, const bell_t *bell)
{
    if (manners->crowding == CROWDING_QUOTA)
        return SLEEP_AFTER_UNDER_QUOTA;
    return manners->crowding == CROWDING_CPUS && manners->behind_leader && bell ? 0 : SLEEP_AFTER;
}

/* With a bell, little is lost by waking less often; and many sleepers would use up a crowded CPU. Without one, as when
 * waiting for a network, each rank along a message's way may lose a whole nap. */
static uint64_t nap_length(const struct manners *manners, const bell_t *bell, uint64_t asleep)
{
    bool crowded = manners->crowding != CROWDING_NONE;
    if (bell)
        return min_size(NAP + asleep / 8, crowded ? LONGEST_NAP : 2 * NAP);
    return crowded ? NAP : min_size((SLEEP_AFTER + asleep) / 256, NAP);
}

void waiter_rest(struct waiter *waiter, struct manners *manners, bell_t *bell)
{
    if (waiter->armed) {
        waiter->armed = false;
        /* A rank that has rung may post to many others first. It would have to wake each of them for every post. */
        if (nap(bell, nap_length(manners, bell, clock_ns(CLOCK_MONOTONIC) - waiter->sleep_at))) {
            waiter->sleep_at = 0;
            return;
        }
        if (manners->progress) /* untimed, as it runs in cold caches */
            manners->progress(manners->context);
    }
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!waiter->sleep_at) {
        waiter->yield_at = now + between_yields(manners);
        waiter->sleep_at = now + patience(manners, bell);
    }
    waiter->restless = host_is_working(waiter, manners, &now);
    if (waiter->restless && waiter->sleep_at < now + STAY_FOR_HOST)
        waiter->sleep_at = now + STAY_FOR_HOST;

    if (now >= waiter->sleep_at) {
        /* The caller polls once more between the arming and the nap. */
        waiter->armed = true;
        if (bell)
            atomic_store(bell, 1);
    } else if (manners->crowding != CROWDING_NONE || now >= waiter->yield_at) {
        yield(waiter, manners, now);
    }
}

void waiter_give_way(const struct manners *manners)
{
    if (manners->progress)
        manners->progress(manners->context);
    if (manners->crowding != CROWDING_NONE)
        sched_yield();
}
