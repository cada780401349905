/* Each allocation that corale makes for a communicator fails in turn, on one rank. It replaces glibc's allocator, so it
 * cannot run under the address sanitizer. Needs CORALE_WARMUP=1: the first call finds the communicator, and the second
 * sets up. */
#include "trial.h"
#include "usage.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-inconsistent-*) */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t bytes);

static _Thread_local int countdown; /* the allocation that brings it to 0 fails */

static bool fails(void *caller)
{
    Dl_info info;
    const char *name = countdown > 0 && dladdr(caller, &info) ? strrchr(info.dli_fname, '/') : NULL;
    if (!name || !strstr(name, "corale") || --countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, bytes);
}

int posix_fallocate(int descriptor, off_t offset, off_t bytes)
{
    return fails(__builtin_return_address(0)) || fallocate(descriptor, 0, offset, bytes) != 0 ? ENOSPC : 0;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-inconsistent-*) */

/* False once the communicator needs fewer allocations than that. */
static bool survive_failure_of(int allocation)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    check_sum(comm, 0);
    countdown = world_rank == 1 ? allocation : 0;
    check_sum(comm, allocation);
    trial_run(&(struct plan){.collective = ALLREDUCE, .granule = 1, .granules = 70000}, comm);
    int unspent = countdown;
    countdown = 0;
    MPI_Comm_free(&comm);
    MPI_Bcast(&unspent, 1, MPI_INT, 1, MPI_COMM_WORLD);
    return unspent == 0;
}

static void any_allocation_may_fail(void)
{
    long before = 0;
    /* Or the heap shrinks and grows by more than a leak would add. */
    mallopt(M_TRIM_THRESHOLD, 256 * MIB);
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    for (int pass = 0; pass < 6; pass++) {
        int allocation = 1;
        while (survive_failure_of(allocation))
            allocation++;
        CHECK(allocation > 3);
        before = pass == 1 ? memory_in_use() : before;
    }
    CHECK(memory_in_use() - before < MIB);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(any_allocation_may_fail)};
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
