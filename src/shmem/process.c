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
static bool read_text(const char *path, char *text, size_t room)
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
    const char *at = read_text(path, text, sizeof text) ? strrchr(text, ')') : NULL;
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

    whole &= read_text("/proc/sys/kernel/random/boot_id", text, sizeof text);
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

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. No limit reads as 0 or less. */
static double quota_in(const char *mount, const char *group)
{
    static const char *const files[] = {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    char numbers[COUNT_OF(files) * 32] = "";
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s/%s", mount, group, files[i]) < (int)sizeof path)
            read_text(path, numbers + strlen(numbers), 32);
    }
    char *rest = NULL;
    long long quota = strtoll(numbers, &rest, 10);
    long long period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? (double)quota / (double)period : 0;
}

static struct quota tightest_quota;

/* A cgroup has the same inode number in every namespace, whatever its path is there. */
static uint64_t number_of(const char *mount, const char *group)
{
    char path[PATH_MAX];
    struct stat status = {0};
    if (snprintf(path, sizeof path, "%s%s", mount, group) < (int)sizeof path)
        stat(path, &status);
    return status.st_ino;
}

static void read_quota(void)
{
    char text[4096];
    char *lines = text;
    read_text("/proc/self/cgroup", text, sizeof text);
    for (char *group; (group = strsep(&lines, "\n"));) {
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        const char *mount = *controllers ? NULL : "/sys/fs/cgroup";
        for (const char *name; (name = strsep(&controllers, ","));)
            if (strcmp(name, "cpu") == 0)
                mount = "/sys/fs/cgroup/cpu";
        /* Every ancestor limits too, and a container mounts one of them as the root. */
        for (char *end = group + strlen(group); mount && end; end = strrchr(group, '/')) {
            *end = '\0';
            double quota = quota_in(mount, group);
            if (quota > 0 && (tightest_quota.cpus <= 0 || quota <= tightest_quota.cpus))
                tightest_quota = (struct quota){quota, number_of(mount, group)};
        }
    }
}

struct quota process_cpu_quota(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    return tightest_quota;
}
