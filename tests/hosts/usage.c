#include "usage.h"

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

long memory_in_use(void)
{
    char line[256];
    long kibibytes = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    CHECK(file);
    /* Not libraries, whose share changes as other programs come and go. */
    while (fgets(line, sizeof line, file))
        if (strstr(line, "Pss_Anon:") || strstr(line, "Pss_Shmem:"))
            kibibytes += strtol(strchr(line, ':') + 1, NULL, 10);
    fclose(file);
    CHECK(kibibytes > 0);
    return kibibytes * KIB;
}

double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
