#include "shmem/offer.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

struct offer offer_make(const void *data, const _Atomic uint64_t *seal)
{
    uint64_t stamp = *seal;
    return (struct offer){stamp ? data : NULL, seal, stamp, getpid()};
}

/* The kernel copies the ranges in order and from one address space, so a seal that is whole vouches for the data. */
bool offer_read(const struct offer *offer, char *to, size_t offset, size_t bytes)
{
    static _Atomic bool denied; /* Yama would log every attempt */
    uint64_t seal = 0;
    if (denied)
        return false;
    struct iovec here[] = {{to + offset, bytes}, {&seal, sizeof seal}};
    struct iovec there[] = {{(char *)offer->data + offset, bytes}, {(void *)offer->seal, sizeof seal}};
    ssize_t copied = process_vm_readv((pid_t)offer->pid, here, COUNT_OF(here), there, COUNT_OF(there), 0);
    if (copied < 0 && (errno == EPERM || errno == ENOSYS))
        denied = true;
    return copied == (ssize_t)(bytes + sizeof seal) && seal == offer->stamp;
}
