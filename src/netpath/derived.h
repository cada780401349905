/* The corale type of an MPI datatype that has no name, kept with it where that pays. */
#pragma once

#include "netpath/named.h"

enum keeping {
    KEEP_NEVER,     /* MPI's interface must not see it */
    KEEP_IF_REUSED, /* it is quick to read, and fits a struct type_storage */
    KEEP_ALWAYS,
};

/* A host's way to read types from its own records, in place of rebuild_type. */
struct type_reader {
    enum keeping (*keeping)(MPI_Datatype handle);
    corale_status (*read)(MPI_Datatype handle, struct type_storage *storage, const corale_type **type);
};

/* Like rebuild_type. `reader` may be NULL. */
corale_status derived_translate(MPI_Datatype handle, const struct type_reader *reader, struct type_storage *storage,
                                const corale_type **type);

/* For good, as MPI_Finalize begins. */
void derived_stop_keeping(void);
