#include "netpath/derived.h"

#include "netpath/rebuild.h"
#include "netpath/world.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int key = MPI_KEYVAL_INVALID;

/* Asking MPI for an attribute takes as long as a small collective, so kept types are listed here too, where there is
 * room. An entry is filled under the lock, and does not change while its handle lives. */
static struct shortcut {
    _Atomic(MPI_Datatype) handle; /* 0: free */
    const corale_type *type;
} shortcuts[NAMED_SLOTS];

static bool finalizing;

/* A session that begins after MPI_Finalize may give out the key again, and the handles of types that were never freed.
 */
void derived_stop_keeping(void)
{
    pthread_mutex_lock(&lock);
    finalizing = true;
    key = MPI_KEYVAL_INVALID;
    for (size_t i = 0; i < NAMED_SLOTS; i++)
        shortcuts[i].handle = 0;
    pthread_mutex_unlock(&lock);
}

static int on_finalize(MPI_Comm self, int keyval, void *value, void *state)
{
    (void)self, (void)keyval, (void)value, (void)state;
    derived_stop_keeping();
    return MPI_SUCCESS;
}

static struct shortcut *shortcut_for(MPI_Datatype handle)
{
    return &shortcuts[handle_hash((uintptr_t)handle)];
}

static int forget(MPI_Datatype handle, int keyval, void *type, void *state)
{
    (void)keyval, (void)state;
    atomic_compare_exchange_strong(&shortcut_for(handle)->handle, &handle, (MPI_Datatype)0);
    type_release(type);
    return MPI_SUCCESS;
}

static const corale_type *recall(MPI_Datatype handle)
{
    void *type = NULL;
    int found = 0;
    const struct shortcut *shortcut = shortcut_for(handle);
    if (shortcut->handle == handle)
        return shortcut->type;
    int keyval = key;
    if (keyval != MPI_KEYVAL_INVALID)
        PMPI_Type_get_attr(handle, keyval, &type, &found);
    return found ? type : NULL;
}

/* A key would not outlive the sessions of a program that has only sessions, so those go without. */
static void remember(MPI_Datatype handle, const corale_type *type)
{
    pthread_mutex_lock(&lock);
    if (key == MPI_KEYVAL_INVALID && !finalizing && world_exists()) {
        int created = MPI_KEYVAL_INVALID;
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &created, NULL);
        PMPI_Comm_set_attr(MPI_COMM_SELF, created, NULL);
        PMPI_Comm_free_keyval(&created);
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &created, NULL);
        key = created;
    }
    if (key != MPI_KEYVAL_INVALID && !recall(handle) && PMPI_Type_set_attr(handle, key, (void *)type) == MPI_SUCCESS) {
        type_retain(type);
        struct shortcut *shortcut = shortcut_for(handle);
        if (!shortcut->handle) {
            shortcut->type = type;
            shortcut->handle = handle;
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Keeping a type costs more than building a simple one many times over, and some programs make one for
 * each call. So only one use in so many of a handle keeps it. The count is a hint: races do no harm. */
static bool is_worth_keeping(MPI_Datatype handle)
{
    enum { USES = 32 };
    static _Atomic unsigned uses[NAMED_SLOTS];
    _Atomic unsigned *counter = &uses[handle_hash((uintptr_t)handle)];
    unsigned count = atomic_load_explicit(counter, memory_order_relaxed) + 1;
    atomic_store_explicit(counter, count, memory_order_relaxed);
    return count % USES == 0;
}

corale_status derived_translate(MPI_Datatype handle, const struct type_reader *reader, struct type_storage *storage,
                                const corale_type **type)
{
    enum keeping keeping = reader ? reader->keeping(handle) : KEEP_ALWAYS;
    if (keeping == KEEP_NEVER || (keeping == KEEP_IF_REUSED && storage))
        return reader->read(handle, storage, type);
    if ((*type = recall(handle))) {
        type_retain(*type);
        return CORALE_OK;
    }
    bool reused = is_worth_keeping(handle);
    corale_status status = (reader ? reader->read : rebuild_type)(handle, reused ? NULL : storage, type);
    if (status == CORALE_OK && (*type)->users && (reused || keeping == KEEP_ALWAYS))
        remember(handle, *type);
    return status;
}
