/* Which launcher and which MPI library a command line would use. */
#pragma once

#include <stddef.h>

enum mpi_abi { ABI_UNKNOWN, ABI_OPEN_MPI, ABI_MPICH };

struct mpi {
    enum mpi_abi abi;
    const char *name;    /* for people */
    const char *version; /* NULL if only the library was seen */
    const char *library; /* NULL if it is not beside the launcher */
};

enum launcher_kind { LAUNCHER_OTHER, LAUNCHER_OPEN_MPI, LAUNCHER_HYDRA, LAUNCHER_SLURM };

struct launcher {
    enum launcher_kind kind;
    size_t position; /* among the words: something like `time` may come first */
    struct mpi mpi;  /* the one that it belongs to, if any */
};

/* Asks a word for its --version only if it has a launcher's name, so never starts the user's program. */
struct launcher launcher_of(const char *const *words);

/* The launcher's MPI, or else the one that a program among the words links to. Its ABI is unknown if there is neither.
 */
struct mpi mpi_of(const struct launcher *launcher, const char *const *words);
