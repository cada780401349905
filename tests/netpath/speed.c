/* Times a collective in a loop, as a program meets it: each call has fresh input, its output is checked, and the root
 * rotates. Prints "collective,bytes,microseconds" for each size: the slowest rank's median over batches of calls.
 *
 * usage: speed BYTES... */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 7 };

typedef void one_call(int *data, int count, int turn);

static void barrier(int *data, int count, int turn)
{
    (void)data, (void)count, (void)turn;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void fill(int *data, int count, int first)
{
    for (int i = 0; i < count; i++)
        data[i] = first + i;
}

static void expect(const int *data, int count, int first, int step)
{
    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong |= data[i] ^ (first + step * i);
    CHECK(!wrong);
}

static void bcast(int *data, int count, int turn)
{
    fill(data, turn % world_size == world_rank ? count : 0, turn);
    MPI_Bcast(data, count, MPI_INT, turn % world_size, MPI_COMM_WORLD);
    expect(data, count, turn, 1);
}

static void allreduce(int *data, int count, int turn)
{
    fill(data, count, turn);
    MPI_Allreduce(data, data + count, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    expect(data + count, count, turn * world_size, world_size);
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static void measure(const char *name, one_call *call, size_t bytes)
{
    int *data = allocate(2 * bytes / sizeof *data, sizeof *data);
    int calls = world_size * (bytes > 64 * (size_t)KIB ? 1 : 4);
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < calls; i++)
            call(data, (int)(bytes / sizeof *data), batch * calls + i);
        times[batch] = (MPI_Wtime() - start) / calls;
    }
    MPI_Allreduce(MPI_IN_PLACE, times, BATCHES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    qsort(times, BATCHES, sizeof *times, ascending);
    if (world_rank == 0)
        printf("%s,%zu,%.1f\n", name, bytes, times[BATCHES / 2] * 1e6);
    free(data);
}

int main(int argc, char **argv)
{
    start_mpi(MPI_THREAD_SINGLE);
    measure("barrier", barrier, 0);
    for (int i = 1; i < argc; i++)
        measure("bcast", bcast, strtoul(argv[i], NULL, 10));
    for (int i = 1; i < argc; i++)
        measure("allreduce", allreduce, strtoul(argv[i], NULL, 10));
    return MPI_Finalize();
}
