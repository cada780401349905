#include "route.h"

#include "built_for.h"
#include "cli.h"
#include "installation.h"
#include "system.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

const char *const route_names[ROUTE_KINDS] = {"component", "preload"};

static const char component_path[] = "OMPI_MCA_mca_base_component_path";
static const char *wanted_kind;
static const char *wanted_mpi;

const struct poptOption route_options[] = {
    {"route", 0, POPT_ARG_STRING, &wanted_kind, 0,
     "Use this route; by default, the component where it fits and else a preload", "component|preload"},
    {"mpi", 0, POPT_ARG_STRING, &wanted_mpi, 0, "Assume the MPI of this launcher or program", "FILE"},
    POPT_TABLEEND,
};

static struct mpi mpi_of_file(const char *file)
{
    const char *words[] = {file, NULL};
    struct launcher launcher = launcher_of(words);
    return mpi_of(&launcher, words);
}

/* An interpreter or a script shows no MPI. The mpirun on PATH then tells which one the user has set up. */
static struct mpi choose_mpi(const struct launcher *launcher, const char *const *words)
{
    struct mpi mpi = wanted_mpi ? mpi_of_file(wanted_mpi) : mpi_of(launcher, words);
    if (wanted_mpi && mpi.abi == ABI_UNKNOWN)
        cli_refuse("--mpi %s: neither an MPI launcher nor a program that links to a known MPI", wanted_mpi);
    return mpi.abi != ABI_UNKNOWN ? mpi : mpi_of_file("mpirun");
}

static bool has_our_version(const struct mpi *mpi)
{
    return mpi->abi == ABI_OPEN_MPI && (!mpi->version || strcmp(mpi->version, OPEN_MPI_VERSION) == 0);
}

/* Open MPI's internal structures depend on its configure options too, so the same version is not enough. */
static bool is_our_open_mpi(const struct mpi *mpi)
{
    return has_our_version(mpi) && mpi->library && strcmp(path_resolve(mpi->library), OPEN_MPI_LIBRARY) == 0;
}

static const char *component_file(void)
{
    return installation_find("hosts/ompi/mca_coll_corale.so", "corale/openmpi/mca_coll_corale.so");
}

static enum route_kind choose_kind(const struct mpi *mpi)
{
    if (!wanted_kind)
        return is_our_open_mpi(mpi) && component_file() ? ROUTE_COMPONENT : ROUTE_PRELOAD;
    for (enum route_kind kind = 0; kind < ROUTE_KINDS; kind++)
        if (strcasecmp(wanted_kind, route_names[kind]) == 0)
            return kind;
    cli_refuse("--route %s: expected component or preload", wanted_kind);
}

/* Setting the variable replaces Open MPI's default, without which it finds none of its own components. */
static const char *stock_components(const struct mpi *mpi)
{
    bool ours = !mpi->library || is_our_open_mpi(mpi);
    const char *stock = ours ? OPEN_MPI_COMPONENTS : text("%s/openmpi", path_parent(mpi->library));
    return getenv("HOME") ? text("%s:%s/.openmpi/components", stock, getenv("HOME")) : stock;
}

static const char *take_component(struct route *route)
{
    route->plugin = component_file();
    if (route->mpi.abi != ABI_OPEN_MPI)
        return "only Open MPI takes the component: use --route preload";
    if (!route->plugin)
        return "this corale was built without the component: use --route preload";
    if (!has_our_version(&route->mpi))
        return "the component was built for Open MPI " OPEN_MPI_VERSION ": use --route preload, or build corale again";
    const char *path = getenv(component_path);
    const char *stock = path && *path ? NULL : stock_components(&route->mpi);
    /* In front, since Open MPI stops at the first directory that does not exist. */
    route->additions[0] = (struct addition){component_path, text_append(path_parent(route->plugin), ":", stock), true};
    return NULL;
}

/* Last, so that a profiler still sees the calls. LD_PRELOAD is split at blanks, and LD_LIBRARY_PATH is not. */
static void add_preload(struct route *route, const char *path)
{
    struct addition *preload = &route->additions[0];
    struct addition *search = &route->additions[1];
    if (strchr(path, ' ')) {
        *search = (struct addition){"LD_LIBRARY_PATH", text_append(search->entries, ":", path_parent(path))};
        path = basename(path);
    }
    *preload = (struct addition){"LD_PRELOAD", text_append(preload->entries, ":", path)};
}

static const char *take_preload(struct route *route)
{
    const struct mpi *mpi = &route->mpi;
    bool open_mpi = mpi->abi == ABI_OPEN_MPI;
    const char *file = open_mpi ? "libcorale-pmpi.so" : "libcorale-pmpi-mpich.so";
    route->plugin = installation_find(text("hosts/%s", file), file);
    if (!route->plugin)
        return text("this corale was built without that MPI: install its headers, and build with -D%s=enabled",
                    open_mpi ? "openmpi" : "mpich");
    if (open_mpi && !mpi->library)
        return "there is no libmpi.so.40 beside the launcher: name your program with --mpi";
    add_preload(route, route->plugin);
    /* That preload needs a libmpi.so.40. In Python or Fortran it asks first, and might get another Open MPI's. */
    if (open_mpi)
        add_preload(route, mpi->library);
    return NULL;
}

static const char *take_route(struct route *route)
{
    if (route->mpi.abi == ABI_UNKNOWN)
        return "found no MPI in the command and no mpirun on PATH: name a launcher or an MPI program with --mpi";
    const char *obstacle = route->kind == ROUTE_COMPONENT ? take_component(route) : take_preload(route);
    if (!obstacle && strpbrk(route->plugin, ":;"))
        obstacle = text("a list of paths cannot hold %s: move corale to a place without ':' or ';'", route->plugin);
    return obstacle ? text("%s: %s", route->mpi.name, obstacle) : NULL;
}

struct route route_for(const char *const *words)
{
    struct route route = {.launcher = launcher_of(words)};
    route.mpi = choose_mpi(&route.launcher, words);
    route.kind = choose_kind(&route.mpi);
    route.obstacle = take_route(&route);
    return route;
}

const char *addition_apply(const struct addition *addition, const char *list)
{
    bool present = list && strstr(text(":%s:", list), text(":%s:", addition->entries));
    if (present)
        return list;
    return addition->in_front ? text_append(addition->entries, ":", list) : text_append(list, ":", addition->entries);
}

const char *addition_value(const struct addition *addition)
{
    return addition_apply(addition, getenv(addition->variable));
}
