/* What Linux says about this process and about others. */
#pragma once

#include "shmem/base.h"

/* The start time tells a process from a later one with its id. */
struct process {
    int32_t pid;
    uint32_t started;
};

struct identity {
    struct process process;
    uint64_t machine; /* equal among processes that run on one kernel */
    uint64_t node;    /* equal among processes that can open each other's arenas */
};

struct identity process_identity(void);

/* A stopped process lives; a zombie does not. In doubt, it lives. */
bool process_lives(struct process process);

enum { MAX_CPUS = 8192 };

struct affinity {
    uint64_t digest;
    int32_t cpus;
};

struct affinity process_affinity(void);

/* The start of a kernel file, or an empty string. */
bool process_read_text(const char *path, char *text, size_t room);
