#include "shmem/cgroups.h"

#include "shmem/process.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_BYTES = 32, MOST_FILES = 3 };

/* Visits the folder of each group that may limit this process: its own, and every ancestor, one of which a container
 * mounts as the root. */
static void for_each_group(const char *controller, void (*visit)(const char *folder, void *context), void *context)
{
    char text[4096];
    char *lines = text;
    process_read_text("/proc/self/cgroup", text, sizeof text);
    for (char *group; (group = strsep(&lines, "\n"));) {
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        const char *mount = *controllers ? NULL : "";
        for (const char *name; (name = strsep(&controllers, ","));)
            mount = strcmp(name, controller) == 0 ? controller : mount;
        for (char *end = group + strlen(group); mount && end; end = strrchr(group, '/')) {
            char folder[PATH_MAX];
            *end = '\0';
            if (snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", mount, group) < (int)sizeof folder)
                visit(folder, context);
        }
    }
}

/* The first two numbers in those of the files that exist. No limit reads as 0 or less. */
static void read_numbers(const char *folder, const char *const files[MOST_FILES], long long numbers[2])
{
    char text[MOST_FILES * FILE_BYTES] = "";
    for (size_t i = 0; i < MOST_FILES && files[i]; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", folder, files[i]) < (int)sizeof path)
            process_read_text(path, text + strlen(text), FILE_BYTES);
    }
    char *rest = NULL;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. A group has the same inode number in every
 * namespace, whatever its path is there. */
static void tighten_quota(const char *folder, void *context)
{
    struct quota *tightest = context;
    struct stat status = {0};
    long long numbers[2];
    read_numbers(folder, (const char *[MOST_FILES]){"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}, numbers);
    double cpus = numbers[0] > 0 && numbers[1] > 0 ? (double)numbers[0] / (double)numbers[1] : 0;
    if (cpus > 0 && (tightest->cpus <= 0 || cpus <= tightest->cpus)) {
        stat(folder, &status);
        *tightest = (struct quota){cpus, status.st_ino};
    }
}

static struct quota quota;

static void read_quota(void)
{
    for_each_group("cpu", tighten_quota, &quota);
}

struct quota cgroups_cpu_quota(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    return quota;
}

static void lower_limit(const char *folder, void *context)
{
    size_t *lowest = context;
    long long numbers[2];
    read_numbers(folder, (const char *[MOST_FILES]){"memory.max", "memory.limit_in_bytes"}, numbers);
    if (numbers[0] > 0)
        *lowest = min_size(*lowest, (size_t)numbers[0]);
}

size_t cgroups_memory_limit(void)
{
    size_t lowest = SIZE_MAX;
    for_each_group("memory", lower_limit, &lowest);
    return lowest;
}
