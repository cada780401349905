/* Finds corale's state for a communicator. Thread-safe. */
#pragma once

#include "netpath/comm.h"

/* Never freed, only reused, so that a lookup needs no lock. */
struct entry {
    _Atomic MPI_Comm handle; /* MPI_COMM_NULL while unused */
    struct entry *next;
    struct comm comm;
};

extern struct entry *_Atomic recent_comms[NAMED_SLOTS];

/* Sets *comm to NULL for a handle that the host should refuse. Returns an MPI error code. */
int comms_find_slowly(MPI_Comm handle, struct comm **comm);

/* NULL unless comms_find_slowly has lately found it. */
INLINE struct comm *comms_find_recent(MPI_Comm handle)
{
    struct entry *entry = atomic_load_explicit(&recent_comms[handle_hash((uintptr_t)handle)], memory_order_acquire);
    bool found =
        entry && atomic_load_explicit(&entry->handle, memory_order_acquire) == handle && handle != MPI_COMM_NULL;
    return LIKELY(found) ? &entry->comm : NULL;
}

/* The program's delete callbacks may call collectives on a communicator that is being freed, before or after corale's
 * own callback, which differs between ranks. A new entry would outlive it, and be found for the next communicator with
 * that handle. So between these two, its calls go to the host. */
struct dying {
    MPI_Comm handle;
    const struct dying *outer; /* a callback may free another */
};
void comms_start_dying(struct dying *one, MPI_Comm handle);
/* Returns the host's `code`. After a failure, the communicator lives on. */
int comms_end_dying(const struct dying *one, int code);

/* Readies the preload at the first call that it sees. */
void comms_start(MPI_Comm first);
