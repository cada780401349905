/* A preload for crowded test runs. MPICH spins in UCX while it waits, so that with more ranks than CPUs each of its own
 * messages costs a time slice. This makes an idle poll give up the CPU. */
#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>

typedef unsigned poller(void *worker);

poller ucp_worker_progress;

unsigned ucp_worker_progress(void *worker)
{
    static poller *_Atomic next;
    if (!next)
        next = (poller *)dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (events == 0)
        sched_yield();
    return events;
}
