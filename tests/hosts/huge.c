/* Counts and sizes past 2^31. Each rank needs a little over 2 GiB. */
#include "harness.h"

#include <stdlib.h>

static void two_gibibytes_of_ints_are_summed_and_sent(void)
{
    enum { COUNT = (1 << 29) + 1 };
    unsigned *data = allocate(COUNT, sizeof *data);
    for (unsigned i = 0; i < COUNT; i++)
        data[i] = i;
    MPI_Allreduce(MPI_IN_PLACE, data, COUNT, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    for (unsigned i = 0; i < COUNT; i++) {
        CHECK(data[i] == i * (unsigned)world_size);
        data[i] = i + (unsigned)world_rank;
    }
    MPI_Bcast(data, COUNT, MPI_UNSIGNED, 1, MPI_COMM_WORLD);
    for (unsigned i = 0; i < COUNT; i++)
        CHECK(data[i] == i + 1);
    free(data);
}

#if MPI_VERSION >= 4 && defined MPICH
static void large_counts_are_summed_and_sent(void)
{
    const size_t count = ((size_t)1 << 31) + 1;
    uint8_t *data = allocate(count, 1);
    for (size_t i = 0; world_rank == 1 && i < count; i++)
        data[i] = (uint8_t)(i % 251);
    MPI_Bcast_c(data, (MPI_Count)count, MPI_UINT8_T, 1, MPI_COMM_WORLD);
    MPI_Allreduce_c(MPI_IN_PLACE, data, (MPI_Count)count, MPI_UINT8_T, MPI_SUM, MPI_COMM_WORLD);
    for (size_t i = 0; i < count; i++)
        CHECK(data[i] == (uint8_t)(i % 251 * (size_t)world_size));
    free(data);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(two_gibibytes_of_ints_are_summed_and_sent),
#if MPI_VERSION >= 4 && defined MPICH
        SCENARIO(large_counts_are_summed_and_sent),
#endif
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
