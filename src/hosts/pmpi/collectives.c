/* The collectives that the preload stands in front of. */
#include "hosts/pmpi/comms.h"
#include "hosts/pmpi/host.h"
#include "netpath/serve.h"

#define BLOCKING_AS(function, collective, parameters, names, fields)                                                   \
    CORALE_API int PMPI_##function(UNPACK parameters MPI_Comm handle)                                                  \
    {                                                                                                                  \
        struct comm *comm = NULL;                                                                                      \
        int found = comms_find(handle, &comm);                                                                         \
        if (UNLIKELY(!comm))                                                                                           \
            return found != MPI_SUCCESS ? found : HOST(PMPI_##function)(UNPACK names handle);                          \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        SERVE_OR(comm, &args, HOST(PMPI_##function)(UNPACK names handle));                                             \
        if (UNLIKELY(code != MPI_SUCCESS) && !by_host)                                                                 \
            PMPI_Comm_call_errhandler(handle, code);                                                                   \
        return code;                                                                                                   \
    }                                                                                                                  \
    ALSO_AS_MPI(function)

/* The preload never runs while the program waits in the host, so it could not advance these. It only
 * counts them. */
#define NONBLOCKING_AS(function, collective, parameters, names)                                                        \
    CORALE_API int PMPI_##function(UNPACK parameters MPI_Comm handle, MPI_Request *request)                            \
    {                                                                                                                  \
        int code = HOST(PMPI_##function)(UNPACK names handle, request);                                                \
        if (code == MPI_SUCCESS) {                                                                                     \
            comms_start(handle);                                                                                       \
            report_declined(collective, FORM_NONBLOCKING, REASON_PRELOAD);                                             \
        }                                                                                                              \
        return code;                                                                                                   \
    }                                                                                                                  \
    ALSO_AS_MPI(function)

#define ENTRIES(name, Name, collective, parameters, names, fields)                                                     \
    BLOCKING_AS(Name, collective, parameters, names, fields)                                                           \
    NONBLOCKING_AS(I##name, collective, parameters, names)

MPI_SIGNATURES(ENTRIES)

#if MPI_VERSION >= 4
#define LARGE_COUNT_ENTRIES(name, Name, collective, parameters, names, fields)                                         \
    BLOCKING_AS(Name##_c, collective, parameters, names, fields)                                                       \
    NONBLOCKING_AS(I##name##_c, collective, parameters, names)

MPI_COUNTED_SIGNATURES(LARGE_COUNT_ENTRIES, MPI_Count, MPI_Aint)
#endif
