#include "support/usage.h"

#include "core/form.h"
#include "support/require.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

size_t usage_shared_bytes(void)
{
    const struct segment *arena = NULL;
    struct stat file;
    REQUIRE_OK(form_open_arena(&arena));
    REQUIRE(fstat(arena->address.descriptor, &file) == 0);
    return (size_t)file.st_blocks * 512;
}

size_t usage_status_bytes(const char *key)
{
    char line[256];
    FILE *file = fopen("/proc/self/status", "re");
    REQUIRE(file);
    do
        REQUIRE(fgets(line, sizeof line, file));
    while (strncmp(line, key, strlen(key)) != 0);
    fclose(file);
    return strtoull(line + strlen(key) + 1, NULL, 10) * KIB;
}

size_t usage_descriptors(void)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

size_t usage_heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
