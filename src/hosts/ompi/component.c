/* mca_coll_corale: its parameters, and its life within Open MPI. */
#include "core/settings.h"
#include "hosts/ompi/request.h"

#include <corale_lab.h>

#include <opal/mca/base/mca_base_var.h>
#include <opal/util/proc.h>

#include <stdio.h>

enum { MAX_SETTINGS = 64 };

CORALE_API extern mca_coll_base_component_t mca_coll_corale_component;

/* Open MPI's internal structures change even between patch releases. */
static bool is_our_open_mpi(void)
{
    char running[MPI_MAX_LIBRARY_VERSION_STRING];
    char built[32];
    int length = 0;
    int prefix = snprintf(built, sizeof built, "Open MPI v%d.%d.%d", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                          OMPI_RELEASE_VERSION);
    PMPI_Get_library_version(running, &length);
    if (strncmp(running, built, (size_t)prefix) == 0 && (running[prefix] < '0' || running[prefix] > '9'))
        return true;
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!rank || strcmp(rank, "0") == 0)
        fprintf(stderr, "corale: the component was built for %s and stays off under %.*s\n", built,
                (int)strcspn(running, ","), running);
    return false;
}

/* An MCA parameter overrides the environment variable. Open MPI keeps the address of each string. */
static int register_parameters(void)
{
    static char *values[MAX_SETTINGS];
    const corale_setting *setting = NULL;
    if (!is_our_open_mpi())
        return OMPI_ERR_NOT_AVAILABLE;
    for (int i = 0; i < MAX_SETTINGS && (setting = corale_setting_at(i)); i++) {
        values[i] = (char *)corale_get(setting->name);
        mca_base_component_var_register(&mca_coll_corale_component.collm_version, setting->name, setting->help,
                                        MCA_BASE_VAR_TYPE_STRING, NULL, 0, 0, OPAL_INFO_LVL_3,
                                        MCA_BASE_VAR_SCOPE_READONLY, &values[i]);
        if (values[i] && strcmp(values[i], corale_get(setting->name)) != 0)
            settings_adopt(i, "coll_corale_", values[i]);
    }
    return OMPI_SUCCESS;
}

/* The end of MPI_Init is an agreed, blocking point. Setting up there serves a program that starts with a
 * non-blocking call, and tells later communicators whether the machine is crowded. */
static void set_up_world(int argc, char **argv, int requested, int *provided)
{
    (void)argc, (void)argv, (void)requested, (void)provided;
    corale_module_t *module = module_of_world();
    int code = module && module->comm.refusal == REASON_NEW ? comm_set_up(&module->comm) : MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        PMPI_Comm_call_errhandler(MPI_COMM_WORLD, code);
}

static int start_up(bool progress_threads, bool mpi_threads)
{
    static ompi_hook_base_component_t hooks = {.hookm_mpi_init_bottom = set_up_world};
    requests_set_threaded(progress_threads || mpi_threads);
    entries_prepare();
    report_open(OPAL_PROC_MY_NAME.vpid == 0);
    int code = requests_open();
    return code != OMPI_SUCCESS ? code : ompi_hook_base_register_callbacks(&hooks);
}

static mca_coll_base_module_t *query(ompi_communicator_t *comm, int *priority)
{
    (void)comm;
    if (opal_using_threads()) /* a later session may ask for more than the first */
        requests_set_threaded(true);
    *priority = (int)settings_get()->priority;
    return module_create();
}

static int shut_down(void)
{
    requests_close();
    return OMPI_SUCCESS;
}

mca_coll_base_component_t mca_coll_corale_component = {
    .collm_version =
        {
            COLL_INTERFACE,
            .mca_component_name = "corale",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION),
            .mca_close_component = shut_down,
            .mca_register_component_params = register_parameters,
        },
    .collm_init_query = start_up,
    .collm_comm_query = query,
};
