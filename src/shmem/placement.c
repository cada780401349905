#include "shmem/placement.h"

#include "shmem/error.h"

#include <corale_lab.h>

#include <errno.h>
#include <numa.h>
#include <numaif.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int placement_local_node(void)
{
    unsigned node = 0;
    getcpu(NULL, &node);
    return (int)node;
}

/* libnuma's numa_tonode_memory and its kin print instead of returning an error, hence mbind. */
static long set_policy(void *start, size_t bytes, struct placement placement)
{
    enum { WORD = 8 * sizeof(unsigned long), NODES = 1024 };
    if (placement.node == PLACE_FIRST_TOUCH) {
        /* The kernel skips a change that the mapping seems to have already, though the file has another
         * policy on record. Setting any other policy first makes it update the file. */
        mbind(start, bytes, MPOL_LOCAL, NULL, 0, 0);
        mbind(start, bytes, MPOL_DEFAULT, NULL, 0, 0);
        return 0;
    }
    if (placement.node == PLACE_INTERLEAVED)
        return mbind(start, bytes, MPOL_INTERLEAVE, numa_all_nodes_ptr->maskp, numa_all_nodes_ptr->size + 1, 0);
    unsigned long mask[NODES / WORD] = {0};
    if (placement.node < NODES)
        mask[placement.node / WORD] = 1UL << (placement.node % WORD);
    return mbind(start, bytes, placement.required ? MPOL_BIND : MPOL_PREFERRED, mask, NODES + 1, 0);
}

corale_status placement_apply(void *start, size_t bytes, struct placement placement)
{
    if (set_policy(start, bytes, placement) == 0 || !placement.required)
        return CORALE_OK;
    if (placement.node == PLACE_INTERLEAVED)
        return FAIL(CORALE_ERR_SETTING, "cannot interleave pages over NUMA nodes: %m");
    return FAIL(CORALE_ERR_SETTING, "cannot place pages on NUMA node %d: %s", placement.node,
                errno == EINVAL ? "this process may use no such node" : strerror(errno));
}

corale_status placement_check(struct placement placement)
{
    if (!placement.required)
        return CORALE_OK;
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return FAIL(CORALE_ERR_RESOURCE, "cannot map a page: %m");
    corale_status status = placement_apply(page, 1, placement);
    munmap(page, 1);
    return status;
}

corale_status corale_region_nodes(corale_region region, size_t *pages, int nodes)
{
    enum { BATCH = 256 };
    if (!pages || nodes < 1 || (!region.start && region.bytes))
        return FAIL(CORALE_ERR_ARGUMENT, "corale_region_nodes needs a region and room for at least one node");
    memset(pages, 0, (size_t)nodes * sizeof *pages);
    size_t page = (size_t)getpagesize();
    for (size_t offset = 0; offset < region.bytes;) {
        void *addresses[BATCH];
        int found[BATCH];
        size_t count = 0;
        for (; count < BATCH && offset < region.bytes; offset += page) {
            addresses[count] = displace(region.start, (ptrdiff_t)offset);
            /* The kernel reports only pages that this process has mapped. */
            (void)*(const volatile char *)addresses[count++];
        }
        if (numa_move_pages(0, count, addresses, NULL, found, 0) != 0)
            return FAIL(CORALE_ERR_RESOURCE, "the kernel does not tell where pages are: move_pages: %m");
        for (size_t i = 0; i < count; i++)
            if (found[i] >= 0 && found[i] < nodes)
                pages[found[i]]++;
    }
    return CORALE_OK;
}
