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

/* A linked profiler's wrapper of the PMPI_ function with that name, or else `own`. */
void *host_profiler_or(const char *name, void *own);

/* Defines MPI_name as well, once PMPI_name is defined. Fortran bindings call either, by library and version. A preload
 * comes before any profiler that the program links, so it passes that the call; the PMPI_ call then comes back here. */
#define ALSO_AS_MPI(name, parameters, arguments)                                                                       \
    static __typeof__(PMPI_##name) find_##name;                                                                        \
    static __typeof__(PMPI_##name) *_Atomic next_##name = find_##name;                                                 \
    static int find_##name parameters                                                                                  \
    {                                                                                                                  \
        next_##name = (__typeof__(PMPI_##name) *)host_profiler_or("PMPI_" #name, (void *)PMPI_##name);                 \
        return next_##name arguments;                                                                                  \
    }                                                                                                                  \
    CORALE_API int MPI_##name parameters                                                                               \
    {                                                                                                                  \
        return next_##name arguments;                                                                                  \
    }
