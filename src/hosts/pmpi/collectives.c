/* The collectives that the preload stands in front of. */
#include "hosts/pmpi/comms.h"
#include "hosts/pmpi/host.h"
#include "netpath/serve.h"

INLINE int handle_error(MPI_Comm handle, int code)
{
    if (UNLIKELY(code != MPI_SUCCESS))
        PMPI_Comm_call_errhandler(handle, code);
    return code;
}

#define BLOCKING_AS(function, collective, parameters, names, fields)                                                   \
    static __attribute__((noinline)) int any_##function(UNPACK parameters MPI_Comm handle)                             \
    {                                                                                                                  \
        struct comm *comm = comms_find_recent(handle);                                                                 \
        int found = comm ? MPI_SUCCESS : comms_find_slowly(handle, &comm);                                             \
        if (UNLIKELY(!comm))                                                                                           \
            return found != MPI_SUCCESS ? found : HOST(PMPI_##function)(UNPACK names handle);                          \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        SERVE_OR(comm, &args, HOST(PMPI_##function)(UNPACK names handle));                                             \
        return by_host ? code : handle_error(handle, code);                                                            \
    }                                                                                                                  \
                                                                                                                       \
    CORALE_API int PMPI_##function(UNPACK parameters MPI_Comm handle)                                                  \
    {                                                                                                                  \
        const struct comm *comm = comms_find_recent(handle);                                                           \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        int code = comm ? serve_brief(comm, &args, FORM_BLOCKING) : NOT_BRIEF;                                         \
        return code != NOT_BRIEF ? handle_error(handle, code) : any_##function(UNPACK names handle);                   \
    }                                                                                                                  \
    ALSO_AS_MPI(function, (UNPACK parameters MPI_Comm handle), (UNPACK names handle))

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
    ALSO_AS_MPI(function, (UNPACK parameters MPI_Comm handle, MPI_Request * request), (UNPACK names handle, request))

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
