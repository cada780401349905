#include "which_mpi.h"

#include "system.h"
#include "text.h"

#include <string.h>
#include <sys/utsname.h>

static const struct library {
    const char *soname;
    enum mpi_abi abi;
} libraries[] = {
    {"libmpi.so.40", ABI_OPEN_MPI}, /* Open MPI 3 to 5 */
    {"libmpi.so.12", ABI_MPICH},
    {"libmpich.so.12", ABI_MPICH},
    {"libmpi_cray.so.12", ABI_MPICH},
    {"libmpi.so.0", ABI_MPICH}, /* MVAPICH 4 */
    {NULL, ABI_UNKNOWN},
};

static const struct banner {
    const char *mark;
    const char *before_version;
    const char *name;
    enum launcher_kind kind;
    enum mpi_abi abi;
} banners[] = {
    {"(Open MPI)", "(Open MPI)", "Open MPI", LAUNCHER_OPEN_MPI, ABI_OPEN_MPI},
    {"(OpenRTE)", "(OpenRTE)", "Open MPI", LAUNCHER_OPEN_MPI, ABI_OPEN_MPI},
    {"HYDRA build details", "Version:", "Hydra (MPICH, MVAPICH)", LAUNCHER_HYDRA, ABI_MPICH},
    {"Intel(R) MPI", "Version", "Intel MPI", LAUNCHER_HYDRA, ABI_MPICH},
    {NULL},
};

/* A distribution may add a suffix, as in mpirun.openmpi. */
static bool is_named(const char *word, const char *name)
{
    const char *base = basename(word);
    return starts_with(base, name) && (base[strlen(name)] == '\0' || base[strlen(name)] == '.');
}

static const char *library_beside(const char *launcher, enum mpi_abi abi)
{
    struct utsname system;
    uname(&system);
    const char *prefix = path_parent(path_parent(path_resolve(launcher)));
    const char *directories[] = {"lib", "lib64", "lib/release", text("lib/%s-linux-gnu", system.machine), NULL};
    for (const char **directory = directories; *directory; directory++)
        for (const struct library *library = libraries; library->soname; library++) {
            const char *path = text("%s/%s/%s", prefix, *directory, library->soname);
            if (library->abi == abi && path_resolve(path))
                return path;
        }
    return NULL;
}

static struct launcher ask_launcher(const char *path, size_t position)
{
    static const char unhindered[] = "unset LD_PRELOAD OMPI_MCA_mca_base_component_path";
    const char *answer = output_of(text("%s; %s --version", unhindered, text_quoted(path)), NULL);
    for (const struct banner *banner = banners; banner->mark; banner++) {
        char *version = text_after(answer, banner->before_version);
        if (!strstr(answer, banner->mark) || !version)
            continue;
        version[strcspn(version, " ")] = '\0';
        struct mpi mpi = {banner->abi, text("%s %s", banner->name, version), version,
                          library_beside(path, banner->abi)};
        return (struct launcher){banner->kind, position, mpi};
    }
    return (struct launcher){LAUNCHER_OTHER, position};
}

struct launcher launcher_of(const char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        if (is_named(words[i], "srun"))
            return (struct launcher){LAUNCHER_SLURM, i};
        bool named = is_named(words[i], "mpirun") || is_named(words[i], "mpiexec") || is_named(words[i], "orterun");
        const char *path = named ? path_of_program(words[i]) : NULL;
        if (path)
            return ask_launcher(path, i);
    }
    return (struct launcher){LAUNCHER_OTHER};
}

static struct mpi mpi_linked_to(const char *program)
{
    const char *listing = output_of(text("unset LD_PRELOAD; ldd -- %s", text_quoted(program)), NULL);
    for (const struct library *library = libraries; library->soname; library++) {
        char *path = text_after(listing, text("\t%s =>", library->soname));
        char *address = path ? strstr(path, " (0x") : NULL;
        if (address) {
            *address = '\0';
            const char *name = library->abi == ABI_OPEN_MPI ? "Open MPI" : "an MPI of the MPICH ABI";
            return (struct mpi){library->abi, text("%s, which %s links to", name, program), NULL, path};
        }
    }
    return (struct mpi){ABI_UNKNOWN};
}

struct mpi mpi_of(const struct launcher *launcher, const char *const *words)
{
    struct mpi mpi = launcher->mpi;
    for (words += launcher->position; *words && mpi.abi == ABI_UNKNOWN; words++) {
        const char *program = path_of_program(*words);
        if (program)
            mpi = mpi_linked_to(program);
    }
    return mpi;
}
