#include "hosts/pmpi/comms.h"

#include "hosts/pmpi/host.h"
#include "netpath/line.h"
#include "netpath/world.h"

#include <pthread.h>
#include <stdlib.h>

struct entry *_Atomic recent_comms[NAMED_SLOTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[NAMED_SLOTS];
static struct entry *unused;

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    const struct comm *comm = context;
    return HOST(PMPI_Allgather)(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, comm->handle);
}

static void apply_op(const void *left, void *right, size_t count, void *context)
{
    const struct user_op *user = context;
    PMPI_Reduce_local(left, right, (int)count, user->type, user->op);
}

static const struct mpi_host host = {
    .apply_op = apply_op, .allgather = allgather, .progress = comm_probe, .wire = &wire_public, .needs_line = true};

void comms_start(MPI_Comm first)
{
    static _Atomic bool started;
    if (started)
        return;
    int rank = 0;
    host_attach();
    PMPI_Comm_rank(world_exists() ? MPI_COMM_WORLD : first, &rank);
    if (!atomic_exchange(&started, true))
        report_open(rank == 0);
}

static struct entry **link_to(MPI_Comm handle)
{
    struct entry **link = &buckets[handle_hash((uintptr_t)handle)];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static _Thread_local const struct dying *dying;

static bool is_dying(MPI_Comm handle)
{
    const struct dying *one = dying;
    while (one && one->handle != handle)
        one = one->outer;
    return one != NULL;
}

/* MPICH runs the callbacks only when the last request on the communicator has ended. Its name then has to say so, as
 * nothing else ends with it. */
static const char name_of_the_dead[] = "freed (corale)";

static bool is_dead(MPI_Comm handle)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    host_attach();
    return PMPI_Comm_get_name(handle, name, &length) == MPI_SUCCESS && strcmp(name, name_of_the_dead) == 0;
}

static int forget(MPI_Comm handle, int key, void *value, void *state)
{
    (void)key, (void)state;
    struct entry *entry = value;
    if (!is_dying(handle) && !world_is_over())
        PMPI_Comm_set_name(handle, name_of_the_dead);
    comm_close(&entry->comm);
    pthread_mutex_lock(&lock);
    *link_to(entry->handle) = entry->next;
    entry->handle = MPI_COMM_NULL;
    entry->next = unused;
    unused = entry;
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

/* The attribute only tells when the communicator goes, whoever frees it. Its key goes with it, so none
 * outlives a session. */
static int watch(MPI_Comm handle, struct entry *entry)
{
    int key = MPI_KEYVAL_INVALID;
    int code = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    if (code == MPI_SUCCESS) {
        code = PMPI_Comm_set_attr(handle, key, entry);
        PMPI_Comm_free_keyval(&key);
    }
    if (code != MPI_SUCCESS)
        forget(handle, key, entry, NULL);
    return code;
}

static int add(MPI_Comm handle, struct entry **added)
{
    int inter = 0;
    int rank = 0;
    int size = 0;
    comms_start(handle);
    line_see_in_use(handle);
    int code = PMPI_Comm_test_inter(handle, &inter);
    if (code != MPI_SUCCESS)
        return code;
    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_size(handle, &size);
    struct comm comm;
    comm_open(&comm, handle, rank, size, inter, &host);

    pthread_mutex_lock(&lock);
    struct entry *entry = *added = unused ? unused : calloc(1, sizeof *entry);
    if (entry) {
        unused = entry->next;
        entry->comm = comm;
        entry->next = NULL;
        *link_to(handle) = entry;
        entry->handle = handle;
    }
    pthread_mutex_unlock(&lock);
    if (entry)
        return watch(handle, entry);
    PMPI_Comm_call_errhandler(handle, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

static struct entry *entry_of(MPI_Comm handle)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = *link_to(handle);
    pthread_mutex_unlock(&lock);
    return entry;
}

static void leave_to_host(MPI_Comm handle, bool leaves)
{
    struct entry *entry = entry_of(handle);
    if (entry)
        entry->comm.in_host = leaves;
}

void comms_start_dying(struct dying *one, MPI_Comm handle)
{
    leave_to_host(handle, true);
    line_see_in_use(handle);
    *one = (struct dying){handle, dying};
    dying = one;
}

int comms_end_dying(const struct dying *one, int code)
{
    dying = one->outer;
    if (code != MPI_SUCCESS)
        leave_to_host(one->handle, false);
    return code;
}

int comms_find_slowly(MPI_Comm handle, struct comm **comm)
{
    *comm = NULL;
    if (handle == MPI_COMM_NULL || is_dying(handle))
        return MPI_SUCCESS;
    struct entry *entry = entry_of(handle);
    if (!entry && is_dead(handle))
        return MPI_SUCCESS;
    int code = entry ? MPI_SUCCESS : add(handle, &entry);
    if (code == MPI_SUCCESS) {
        recent_comms[handle_hash((uintptr_t)handle)] = entry;
        *comm = &entry->comm;
    }
    return code;
}
