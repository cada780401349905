/* The MPI library below the preload. */
#pragma once

#include "shmem/base.h"

/* The library's own function of that name. A program cannot call one that its library lacks. */
void *host_lookup(const char *name);

INLINE void *host_function(void *_Atomic *known, const char *name)
{
    void *function = atomic_load_explicit(known, memory_order_relaxed);
    if (UNLIKELY(!function))
        atomic_store_explicit(known, function = host_lookup(name), memory_order_relaxed);
    return function;
}

/* Use HOST(PMPI_X)(...) for any function that the preload itself defines. */
#define HOST(function)                                                                                                 \
    __extension__({                                                                                                    \
        static void *_Atomic known;                                                                                    \
        (__typeof__(function) *)host_function(&known, #function);                                                      \
    })

/* Makes the library's symbols visible to the preload. Call it before any other MPI function. */
void host_attach(void);

/* Defines MPI_name as well, once PMPI_name is defined. Fortran bindings call either, by library and version. */
#define ALSO_AS_MPI(name) CORALE_API extern __typeof__(PMPI_##name) MPI_##name __attribute__((alias("PMPI_" #name)));
