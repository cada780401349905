#include "shmem/segment.h"

#include "shmem/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

size_t segment_page(void)
{
    return (size_t)getpagesize();
}

/* All ranks of a node may look at about the same time, before any has used its room. A file system without blocks has
 * no limit. */
static bool has_room_for_all(const struct statvfs *space, size_t kept_blocks, size_t room)
{
    static _Atomic size_t cpus; /* asking reads a file */
    cpus = cpus ? cpus : (size_t)get_nprocs();
    size_t spare = space->f_bavail - min_size(space->f_bavail, kept_blocks);
    return !space->f_blocks || spare / cpus >= room / space->f_frsize;
}

static int open_in_dev_shm(size_t room)
{
    struct statvfs space;
    if (statvfs("/dev/shm", &space) != 0 || !has_room_for_all(&space, 0, room))
        return -1;
    return open("/dev/shm", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* Growing a file past its limit raises SIGXFSZ, and a node's worth of spans must fit the address limit. */
static size_t allowed_span(size_t span)
{
    enum { SHARE_OF_ADDRESS_SPACE = 1024 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        span = min_size(span, max_size(limit.rlim_cur / SHARE_OF_ADDRESS_SPACE, (size_t)4 * MIB));
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        span = min_size(span, limit.rlim_cur);
    return span - span % segment_page();
}

/* A huge page can be mapped only where the address is as aligned as the offset in the file. */
static void *map_aligned(int descriptor, size_t span)
{
    char *room = mmap(NULL, span + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t lead = -(uintptr_t)room % HUGE_PAGE;
    void *start = mmap(room + lead, span, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0);
    size_t kept = start == MAP_FAILED ? 0 : span;
    if (lead)
        munmap(room, lead);
    munmap(room + lead + kept, span + HUGE_PAGE - lead - kept);
    return start;
}

static corale_status map(int descriptor, size_t span, char **base)
{
    void *start = map_aligned(descriptor, span);
    if (start == MAP_FAILED)
        return FAIL(CORALE_ERR_RESOURCE, "cannot map %zu bytes of shared memory: %m", span);
    madvise(start, span, MADV_DONTDUMP);
    *base = start;
    return CORALE_OK;
}

corale_status segment_create(struct segment *segment, size_t span, size_t room)
{
    struct segment_address address = {.owner = process_identity().process, .span = allowed_span(span)};
    if (address.span == 0)
        return FAIL(CORALE_ERR_RESOURCE, "the file size limit leaves no room for shared memory");
    if (getrandom(&address.nonce, sizeof address.nonce, 0) != sizeof address.nonce)
        return FAIL(CORALE_ERR_RESOURCE, "getrandom: %m");
    address.descriptor = open_in_dev_shm(room);
    bool in_dev_shm = address.descriptor >= 0;
    if (!in_dev_shm)
        address.descriptor = memfd_create("corale", MFD_CLOEXEC);
    if (address.descriptor < 0)
        return FAIL(CORALE_ERR_RESOURCE, "cannot create shared memory: %m");

    char *base = NULL;
    bool written = fchmod(address.descriptor, S_IRUSR | S_IWUSR) == 0 &&
                   pwrite(address.descriptor, &address.nonce, sizeof address.nonce, 0) == sizeof address.nonce;
    corale_status status = written ? map(address.descriptor, address.span, &base)
                                   : FAIL(CORALE_ERR_RESOURCE, "cannot write to shared memory: %m");
    if (status == CORALE_OK)
        *segment = (struct segment){base, address, in_dev_shm};
    else
        close(address.descriptor);
    return status;
}

corale_status segment_reserve(const struct segment *segment, size_t offset, size_t bytes)
{
    /* A signal undoes the step that it interrupts, so steps are short enough to fit between two. */
    for (size_t done = 0; done < bytes;) {
        size_t step = min_size(bytes - done, (size_t)2 * MIB);
        int cause = posix_fallocate(segment->address.descriptor, (off_t)(offset + done), (off_t)step);
        if (cause == 0)
            done += step;
        else if (cause != EINTR) {
            segment_discard(segment, offset, done);
            return FAIL(CORALE_ERR_RESOURCE, "cannot reserve %zu bytes %s: %s", bytes,
                        segment->in_dev_shm ? "in /dev/shm" : "of shared memory", strerror(cause));
        }
    }
    return CORALE_OK;
}

bool segment_can_spare(const struct segment *segment, size_t bytes)
{
    struct statvfs space;
    return !segment->in_dev_shm ||
           (fstatvfs(segment->address.descriptor, &space) == 0 && has_room_for_all(&space, space.f_blocks / 2, bytes));
}

void segment_discard(const struct segment *segment, size_t offset, size_t bytes)
{
    madvise(segment->base + offset, bytes, MADV_REMOVE);
}

corale_status segment_attach(const struct segment_address *address, char **base)
{
    char path[48];
    struct stat file;
    uint64_t nonce = 0;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", address->owner.pid, address->descriptor);
    /* The id may name a stranger, and merely opening a device or a pipe has effects. */
    errno = EBADF;
    int descriptor = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return FAIL(errno == EMFILE || errno == ENFILE ? CORALE_ERR_RESOURCE : CORALE_ERR_UNREACHABLE,
                    "cannot open %s: %m", path);
    bool genuine = pread(descriptor, &nonce, sizeof nonce, 0) == sizeof nonce && nonce == address->nonce;
    corale_status status = genuine ? map(descriptor, address->span, base)
                                   : FAIL(CORALE_ERR_UNREACHABLE, "%s belongs to another process", path);
    close(descriptor);
    return status;
}

void segment_detach(const struct segment_address *address, char *base)
{
    munmap(base, address->span);
}
