/* The functions that Open MPI calls for each collective, in each of its three forms. */
#include "hosts/ompi/request.h"

#include <dlfcn.h>
#include <link.h>

/* Making a communicator calls iallreduce, ireduce and ibcast on one int, from progress callbacks: at a place
 * among the program's own calls that differs between ranks. Those must stay with the host, so such a call
 * is served only if it comes straight from the public function. So is a blocking bcast of one int, which in
 * MPI_File_preallocate only some ranks may make. */
static struct code {
    uintptr_t start;
    size_t bytes;
} public_functions[CORALE_COLLECTIVES], public_bcast;

static struct code code_of(void *function)
{
    Dl_info info;
    void *symbol = NULL;
    if (!dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) || !symbol)
        return (struct code){0};
    return (struct code){(uintptr_t)info.dli_saddr, ((const ElfW(Sym) *)symbol)->st_size};
}

void entries_prepare(void)
{
    Dl_info info;
    /* By name in Open MPI's own library, since a preload may stand in front of it. */
    void *library = dladdr((void *)ompi_comm_free, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return;
    public_functions[CORALE_ALLREDUCE] = code_of(dlsym(library, "PMPI_Iallreduce"));
    public_functions[CORALE_REDUCE] = code_of(dlsym(library, "PMPI_Ireduce"));
    public_functions[CORALE_BCAST] = code_of(dlsym(library, "PMPI_Ibcast"));
    public_bcast = code_of(dlsym(library, "PMPI_Bcast"));
    dlclose(library);
}

INLINE bool is_hosts_own(const struct mpi_args *args, const struct code *public, const void *caller)
{
    if ((uintptr_t)caller - public->start < public->bytes)
        return false;
    /* Ranks may describe a bcast's int with different types, so its size decides. */
    return is_one_of(args->collective, ONLY(CORALE_ALLREDUCE) | ONLY(CORALE_REDUCE) | ONLY(CORALE_BCAST)) &&
           (size_t)args->recv.count * args->recv.type->super.size == sizeof(int);
}

#define HOST(function, ...) module->host.coll_##function(__VA_ARGS__, module->host.coll_##function##_module)

#define ENTRIES(name, Name, collective, parameters, names, fields)                                                     \
    static __attribute__((noinline)) int any_##name(UNPACK parameters MPI_Comm comm, mca_coll_base_module_t *base)     \
    {                                                                                                                  \
        corale_module_t *module = (corale_module_t *)base;                                                             \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        SERVE_OR(&module->comm, &args, HOST(name, UNPACK names comm));                                                 \
        return code;                                                                                                   \
    }                                                                                                                  \
                                                                                                                       \
    static int name(UNPACK parameters MPI_Comm comm, mca_coll_base_module_t *base)                                     \
    {                                                                                                                  \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        corale_module_t *module = (corale_module_t *)base;                                                             \
        if ((collective) == CORALE_BCAST && UNLIKELY(is_hosts_own(&args, &public_bcast, __builtin_return_address(0)))) \
            return HOST(name, UNPACK names comm);                                                                      \
        int code = serve_brief(&module->comm, &args, FORM_BLOCKING);                                                   \
        return code != NOT_BRIEF ? code : any_##name(UNPACK names comm, base);                                         \
    }                                                                                                                  \
                                                                                                                       \
    static __attribute__((noinline)) int any_i##name(UNPACK parameters MPI_Comm comm, MPI_Request *request,            \
                                                     corale_module_t *module)                                          \
    {                                                                                                                  \
        int code =                                                                                                     \
            serve_request(&module->comm, &(struct mpi_args){collective, UNPACK fields}, FORM_NONBLOCKING, request);    \
        return code != TO_HOST ? code : HOST(i##name, UNPACK names comm, request);                                     \
    }                                                                                                                  \
                                                                                                                       \
    static int i##name(UNPACK parameters MPI_Comm comm, MPI_Request *request, mca_coll_base_module_t *base)            \
    {                                                                                                                  \
        corale_module_t *module = (corale_module_t *)base;                                                             \
        const struct mpi_args args = {collective, UNPACK fields};                                                      \
        if (UNLIKELY(is_hosts_own(&args, &public_functions[collective], __builtin_return_address(0))))                 \
            return HOST(i##name, UNPACK names comm, request);                                                          \
        if (serve_brief(&module->comm, &args, FORM_NONBLOCKING) == NOT_BRIEF)                                          \
            return any_i##name(UNPACK names comm, request, module);                                                    \
        *request = &ompi_request_empty;                                                                                \
        return MPI_SUCCESS;                                                                                            \
    }                                                                                                                  \
                                                                                                                       \
    static int name##_init(UNPACK parameters MPI_Comm comm, MPI_Info info, MPI_Request *request,                       \
                           mca_coll_base_module_t *base)                                                               \
    {                                                                                                                  \
        corale_module_t *module = (corale_module_t *)base;                                                             \
        int code = serve_persistent(&module->comm, &(struct mpi_args){collective, UNPACK fields}, request);            \
        return code != TO_HOST ? code : HOST(name##_init, UNPACK names comm, info, request);                           \
    }

static int serve_persistent(struct comm *comm, const struct mpi_args *args, MPI_Request *request)
{
    return serve_request(comm, args, FORM_PERSISTENT, request);
}

MPI_SIGNATURES(ENTRIES)

#define INSTALL_ONE(function) module->super.coll_##function = module->host.coll_##function ? (function) : NULL;
#define INSTALL(name, ...) INSTALL_ONE(name) INSTALL_ONE(i##name) INSTALL_ONE(name##_init)

void entries_install(corale_module_t *module)
{
    MPI_SIGNATURES(INSTALL)
}
