/* The job that `corale doctor` starts: one barrier. It loads the MPI library that it is given, so one
 * build serves every MPI. */
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { MPICH_COMM_WORLD = 0x44000000 }; /* fixed by the MPICH ABI */

static _Noreturn void fail(const char *cause)
{
    fprintf(stderr, "corale-probe: %s\n", cause);
    exit(1);
}

/* In the order in which a linked program would find it: a preload comes first. */
static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        fail(dlerror());
    return symbol;
}

static int barrier(void)
{
    void *open_mpi_world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    if (open_mpi_world)
        return ((int (*)(void *))find("MPI_Barrier"))(open_mpi_world);
    return ((int (*)(int))find("MPI_Barrier"))(MPICH_COMM_WORLD);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("expected the path of an MPI library");
    if (!dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL))
        fail(dlerror());
    if (((int (*)(int *, char ***))find("MPI_Init"))(&argc, &argv) != 0 || barrier() != 0)
        fail("an MPI call failed");
    cpu_set_t cpus[8];
    if (sched_getaffinity(0, sizeof cpus, cpus) == 0)
        printf("corale-probe: cpus %d\n", CPU_COUNT_S(sizeof cpus, cpus));
    return ((int (*)(void))find("MPI_Finalize"))();
}
