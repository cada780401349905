/* A simulated node. Its ranks are coroutines that run the real engine, which was compiled for ThreadSanitizer
 * but is linked to hooks.c instead. So an observer sees every access to shared memory, and a scheduler decides
 * who runs at every atomic one. */
#pragma once

#include "shmem/base.h"

/* Each function is told the running rank. `line` is the observer's own record for that cache line, zeroed at
 * first. `stall` may be NULL. */
struct observer {
    size_t line_bytes;
    /* A plain access to bytes [start, end) of the line. */
    void (*access)(int rank, void *line, size_t start, size_t end, bool write);
    void (*atomic)(int rank, void *line, size_t start, memory_order order, bool write);
    /* The rank's latest atomic load did not give what it was waiting for. */
    void (*stall)(int rank);
};

struct simulation {
    int size;
    void (*body)(corale_team *team);
    const struct observer *observer;
    /* 0: ranks take turns, one atomic store at a time. Otherwise, the seed of a random schedule. */
    uint64_t seed;
    bool time_passes;         /* so that waiting ranks sleep, and inspect their peers */
    const struct seat *seats; /* NULL: from the `topology` setting */
};

/* Forms a team under the current settings, and runs the body on every rank. A deadlock ends the process. */
void machine_run(const struct simulation *simulation);

/* For a body: returns once all ranks have called it. The observer sees nothing of it. */
void machine_meet(void);

/* ---- For hooks.c ---- */

void machine_access(const volatile void *start, size_t bytes, bool write);
/* Comes before the operation, and may let other ranks run. */
void machine_atomic(const volatile void *address, memory_order order, bool write);
/* Comes after a store that changed a value. */
void machine_changed(const volatile void *address);
void machine_stall(void);
void machine_forget(const void *start, size_t bytes);
uint64_t machine_time(void);
