#include "shmem/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Leaves an empty string, and errno, on failure. */
bool process_read_text(const char *path, char *text, size_t room)
{
    text[0] = '\0';
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, room - 1);
    int cause = errno;
    close(file);
    errno = cause;
    if (length > 0)
        text[length] = '\0';
    return length > 0;
}

struct status_line {
    char state;
    unsigned long threads;
    uint32_t started;
};

static bool read_status(int pid, struct status_line *line)
{
    enum { STATE = 3, THREADS = 20, START_TIME = 22 }; /* field numbers in proc(5) */
    char path[48];
    char text[1024];
    /* qemu-user makes up the caller's own /proc/PID/stat, with a start time that no other process sees. */
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, pid);
    /* The command name may hold blanks and brackets. */
    const char *at = process_read_text(path, text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int field = STATE; at && (at = strchr(at, ' ')); field++) {
        at++;
        if (field == STATE)
            line->state = *at;
        else if (field == THREADS)
            line->threads = strtoul(at, NULL, 10);
        else if (field == START_TIME) {
            line->started = (uint32_t)strtoull(at, NULL, 10);
            return true;
        }
    }
    return false;
}

bool process_lives(struct process process)
{
    struct status_line line = {0};
    if (!read_status(process.pid, &line))
        return kill(process.pid, 0) == 0 || errno != ESRCH;
    /* A main thread that has ended shows as a zombie while other threads still run. */
    bool ended = (line.state == 'Z' || line.state == 'X') && line.threads <= 1;
    return !ended && (!process.started || line.started == process.started);
}

/* False if a part could not be read, perhaps only for want of a descriptor. */
static bool read_identity(int pid, struct identity *identity)
{
    struct status_line line = {0};
    char text[256] = {0};
    struct stat space = {0};
    bool whole = read_status(pid, &line);
    struct identity self = {.process = {pid, line.started}};

    whole &= process_read_text("/proc/sys/kernel/random/boot_id", text, sizeof text);
    self.machine = hash_bytes(0, text, strlen(text));
    /* MPI libraries tell nodes apart by host name, so two names on one kernel are two nodes. */
    gethostname(text, sizeof text - 1);
    stat("/proc/self/ns/pid", &space);
    uint64_t reach[] = {space.st_ino, geteuid(), getegid()};
    self.node = hash_bytes(hash_bytes(self.machine, text, strlen(text)), reach, sizeof reach);
    *identity = self;
    return whole;
}

struct identity process_identity(void)
{
    static _Thread_local struct identity known;
    int pid = getpid();
    struct identity self = known;
    if (self.process.pid != pid && read_identity(pid, &self))
        known = self;
    /* Nobody may open the descriptors of a process that is not dumpable: it is a node of its own. */
    if (prctl(PR_GET_DUMPABLE) != 1)
        self.node = hash_bytes(self.node, &pid, sizeof pid);
    return self;
}

struct affinity process_affinity(void)
{
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    /* Unlike the C library's wrapper, the system call says how much of the mask the kernel uses. */
    long bytes = syscall(SYS_sched_getaffinity, 0, sizeof mask, mask);
    if (bytes <= 0)
        return (struct affinity){0, MAX_CPUS};
    return (struct affinity){hash_bytes(0, mask, (size_t)bytes), CPU_COUNT_S((size_t)bytes, mask)};
}
