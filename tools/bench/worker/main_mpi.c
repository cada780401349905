/* The worker that an MPI launcher starts for `corale bench`: a plain MPI program, which does not link corale. */
#include "measure.h"

#include <mpi.h>

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A rank that has left a call may still hold data for another. */
static void progress(void)
{
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* The launcher may belong to another MPI of the ABI that this program was built for. That library then goes in
 * front of the linked one, and behind corale's preload. */
static void adopt_library(struct board *board, char **argv)
{
    const char *path = board->library_path;
    const char *preloaded = getenv("LD_PRELOAD") ?: "";
    if (!*path || dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        return;
    char *list = NULL;
    if (!strstr(preloaded, path) && asprintf(&list, "%s:%s", preloaded, path) > 0 && setenv("LD_PRELOAD", list, 1) == 0)
        execv(argv[0], argv);
    board_fail(board, "cannot load the launcher's MPI library, %s", path);
}

/* The host lays out its own shared memory in MPI_Init, and should do so from the CPU that it will run on. */
static void bind_before_init(struct board *board)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < LENGTH_OF(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank) {
            board_bind(board, board->cpus[strtoul(rank, NULL, 10) % (size_t)board->ranks]);
            return;
        }
    }
}

static int is_corale(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "mca_coll_corale") || strstr(object->dlpi_name, "libcorale-pmpi");
}

static void check_job(struct board *board, int ranks)
{
    if (ranks != board->ranks)
        board_fail(board,
                   "MPI_COMM_WORLD has %d ranks, not %d: does the launcher belong to the MPI that corale "
                   "was built with?",
                   ranks, board->ranks);
    bool loaded = dl_iterate_phdr(is_corale, NULL) != 0;
    if (loaded != board->with_corale)
        board_fail(board, loaded ? "corale is loaded where the MPI should run alone: undo the exports of `corale env`"
                                 : "corale did not load: see `corale doctor`");
}

static void name_library(struct board *board)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    snprintf(board->library, sizeof board->library, "%.*s", (int)strcspn(version, ",\n"), version);
    for (char *tab = board->library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
}

int main(int argc, char **argv)
{
    struct board *board = argc == 2 ? board_open(argv[1]) : NULL;
    if (!board) {
        fprintf(stderr, "%s: cannot reach `corale bench`, which must start this program, on its own node\n", argv[0]);
        return EXIT_FAILURE;
    }
    struct member member = {.board = board, .idle = progress};
    int ranks = 0;
    adopt_library(board, argv);
    bind_before_init(board);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &member.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check_job(board, ranks);
    board_bind(board, board->cpus[member.rank]);
    if (member.rank == 0)
        name_library(board);
    measure_cells(&member);
    return MPI_Finalize();
}
