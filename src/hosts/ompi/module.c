#include "hosts/ompi/module.h"

#include "netpath/signatures.h"

static corale_module_t *world;

/* Not the host's choice: han's first call makes communicators, which may wait for a pending MPI_Comm_idup. */
static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    corale_module_t *module = (corale_module_t *)((char *)context - offsetof(corale_module_t, comm));
    return ompi_coll_base_allgather_intra_bruck(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE,
                                                module->comm.handle, &module->super);
}

static void progress(void *context)
{
    (void)context;
    opal_progress();
}

static void apply_op(const void *left, void *right, size_t count, void *context)
{
    const struct user_op *user = context;
    ompi_op_reduce(user->op, (void *)left, right, count, user->type);
}

static const struct mpi_host host = {.apply_op = apply_op,
                                     .allgather = allgather,
                                     .progress = progress,
                                     .type_reader = &hidden_type_reader,
                                     .packed_size = hidden_type_packed_size,
                                     .wire = &wire_pml};

#if OMPI_MAJOR_VERSION == 4 && OMPI_MINOR_VERSION > 0
/* This version's han gives up a call by making it again through the communicator's table, where it would find corale,
 * and so on for ever. Its functions are blocking ones. */
static void pass_over_han(mca_coll_base_comm_coll_t *table)
{
    mca_coll_base_avail_coll_t *below = NULL;
#define TAKE(name, ...)                                                                                                \
    if (below->ac_module->coll_##name) {                                                                               \
        table->coll_##name = below->ac_module->coll_##name;                                                            \
        table->coll_##name##_module = below->ac_module;                                                                \
    }
    OPAL_LIST_FOREACH(below, table->module_list, mca_coll_base_avail_coll_t)
    {
        if (strcmp(below->ac_component_name, "han") != 0) {
            MPI_SIGNATURES(TAKE)
        }
    }
}
#else
#define pass_over_han(table) (void)(table)
#endif

/* Modules are enabled by rising priority, so the table now holds those below corale. It must not
 * communicate: the other ranks may not have got this far. */
static int enable(mca_coll_base_module_t *base, ompi_communicator_t *comm)
{
    corale_module_t *module = (corale_module_t *)base;
    module->host = *comm->c_coll;
    if (!module->host.coll_allgather)
        return OMPI_ERR_NOT_FOUND;
    pass_over_han(&module->host);
    comm_open(&module->comm, comm, ompi_comm_rank(comm), ompi_comm_size(comm), OMPI_COMM_IS_INTER(comm), &host);
    entries_install(module);
    if (comm == MPI_COMM_WORLD) {
        world = module;
        /* Until set-up: a spawned rank's MPI_Init calls collectives while MPI's public functions still refuse. */
        module->comm.in_host = true;
    }
    return OMPI_SUCCESS;
}

static void construct(corale_module_t *module)
{
    module->super.coll_module_enable = enable;
    module->comm.team = NULL;
}

static void destruct(corale_module_t *module)
{
    comm_close(&module->comm);
    if (module == world)
        world = NULL;
}

static OBJ_CLASS_INSTANCE(corale_module_t, mca_coll_base_module_t, construct, destruct);

mca_coll_base_module_t *module_create(void)
{
    return (mca_coll_base_module_t *)OBJ_NEW(corale_module_t);
}

corale_module_t *module_of_world(void)
{
    return world;
}
