#include "netpath/comm.h"

#include "core/settings.h"
#include "netpath/bridge.h"
#include "netpath/registration.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void comm_open(struct comm *comm, MPI_Comm handle, int rank, int size, bool inter, const struct mpi_host *host)
{
    *comm = (struct comm){.refusal = inter ? REASON_INTERCOMM : REASON_NEW,
                          .rank = rank,
                          .size = size,
                          .warmup =
                              handle == MPI_COMM_WORLD || size == 1 ? 0 : settings_get()->warmup * set_up_weight(size),
                          .handle = handle,
                          .host = host};
}

/* A host may destroy a communicator in any poll, also in one of corale's own, so this must not wait for the queues.
 * They are empty: a request holds its communicator. */
void comm_close(struct comm *comm)
{
    if (comm->team)
        team_release(comm->team);
    comm->team = NULL;
}

static bool is_switched_on(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value && !strchr("0nNfF", *value);
}

/* Many run a GPU-aware build on machines without a GPU, and there every pointer is the CPU's. */
static bool may_get_device_pointers(void)
{
    static const char *const devices[] = {"/dev/nvidiactl", "/dev/kfd", "/dev/dri/renderD128", "/dev/dxg"};
    static const char *const queries[] = {"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                                          "MPIX_Query_hip_support", "MPIX_Query_ze_support"};
    bool visible = false;
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        visible |= access(devices[i], R_OK | W_OK) == 0;
    bool supported = is_switched_on("I_MPI_OFFLOAD") || is_switched_on("MPICH_GPU_SUPPORT_ENABLED") ||
                     is_switched_on("MV2_USE_CUDA");
    for (size_t i = 0; visible && i < COUNT_OF(queries); i++) {
        int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, queries[i]);
        supported |= query && query();
    }
    return visible && supported;
}

static const char *gpu_refusal;

static void look_for_gpus(void)
{
    gpu_refusal = may_get_device_pointers() ? "this MPI may pass GPU memory, which corale cannot read" : NULL;
}

static corale_status join_nodes(struct comm *comm, const corale_host *host, const struct nodes *nodes,
                                corale_team *node)
{
    if (nodes->count == 1) {
        comm->team = node;
        return CORALE_OK;
    }
    if (nodes->count < comm->size || comm->host->has_no_fallback)
        return bridge_form(comm, host, nodes, node, &comm->team);
    corale_team_free(node);
    comm->refusal = REASON_ONE_PER_NODE;
    return FAIL(CORALE_ERR_UNREACHABLE, "each of the %d ranks has a node to itself", comm->size);
}

static corale_status form_team(struct comm *comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_gpus);
    registration_protect();
    named_types_load();
    comm->refusal = REASON_NO_TEAM;
    if (comm->size == 1) {
        if (gpu_refusal)
            return FAIL(CORALE_ERR_UNSUPPORTED, "%s", gpu_refusal);
        comm->team = team_create_bare(0, 1, (struct manners){0});
        comm->refusal = comm->team ? REASON_NONE : REASON_NO_TEAM;
        return comm->team ? CORALE_OK : FAIL(CORALE_ERR_RESOURCE, "out of memory");
    }

    corale_host host = {comm->rank, comm->size, comm->host->allgather, comm->host->progress, comm};
    struct nodes nodes = {0};
    corale_team *node = NULL;
    corale_status status = team_form(&host, gpu_refusal, &nodes, &node);
    if (status == CORALE_OK)
        status = join_nodes(comm, &host, &nodes, node);
    if (status == CORALE_OK)
        comm->refusal = REASON_NONE;
    free(nodes.node_of);
    return status;
}

corale_status comm_form_team(struct comm *comm)
{
    comm->in_host = true;
    corale_status status = form_team(comm);
    comm->in_host = false;
    return status;
}

int comm_set_up(struct comm *comm)
{
    static _Atomic bool has_warned;
    corale_status status = comm_form_team(comm);
    if (status == CORALE_ERR_SETTING || status == CORALE_ERR_HOST || status == CORALE_ERR_PEER_LOST)
        return mpi_error_from(comm->handle, status);
    bool tells = status == CORALE_ERR_MISMATCH ? comm->rank == 0 : report_is_on && comm->refusal == REASON_NO_TEAM;
    if (tells && !atomic_exchange(&has_warned, true))
        fprintf(stderr, "corale: leaving a communicator to the host MPI: %s\n", corale_error());
    return MPI_SUCCESS;
}

/* Open MPI's fatal handler sends the string through the launcher, which often loses it as the job ends. */
static void print_if_fatal(MPI_Comm handle, const char *text)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    if (PMPI_Comm_get_errhandler(handle, &handler) != MPI_SUCCESS)
        return;
    if (handler == MPI_ERRORS_ARE_FATAL)
        fprintf(stderr, "%s\n", text);
    PMPI_Errhandler_free(&handler);
}

/* Codes cannot be freed, so there is one for each status, and its string is the latest message. */
int mpi_error_from(MPI_Comm handle, corale_status status)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int codes[CORALE_ERR_UNSUPPORTED + 1];
    int error_class = status == CORALE_ERR_RESOURCE ? MPI_ERR_NO_MEM : MPI_ERR_OTHER;
    char text[MPI_MAX_ERROR_STRING];
    snprintf(text, sizeof text, "corale: %s", corale_error());
    print_if_fatal(handle, text);
    pthread_mutex_lock(&lock);
#ifdef MPICH /* MPICH 4.0 finds the string of an added code only if its class was added too */
    if (!codes[status])
        PMPI_Add_error_class(&error_class);
#endif
    bool described = (codes[status] || PMPI_Add_error_code(error_class, &codes[status]) == MPI_SUCCESS) &&
                     PMPI_Add_error_string(codes[status], text) == MPI_SUCCESS;
    int code = described ? codes[status] : error_class;
    pthread_mutex_unlock(&lock);
    return code;
}

/* A probe drives the host only if it finds nothing, so it steps aside from a message of the user's. */
void comm_probe(void *context)
{
    enum { HIGHEST_PORTABLE_TAG = 32767 };
    const struct comm *comm = context;
    int found = 1;
    for (int tag = HIGHEST_PORTABLE_TAG; found && tag >= 0; tag--)
        if (PMPI_Iprobe(comm->rank, tag, comm->handle, &found, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return;
}
