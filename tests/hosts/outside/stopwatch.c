/* A preload that times a program's blocking collectives, whoever serves them. It also gives the time apart from
 * waiting for late ranks: a call on all ranks counts from the moment that the last of them entered it.
 * Each call's time is less one reading of the clock. */
#include "netpath/signatures.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_CALLS = 1 << 23 };

/* Of the calls on all ranks, which every rank makes in the same order. The ranks share one clock. */
static double entries[MOST_CALLS];
static double exits[MOST_CALLS];
static int calls;
static double in_smaller_groups;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double reading;

__attribute__((constructor)) static void time_the_clock(void)
{
    enum { BATCHES = 20, READINGS = 100 };
    reading = 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int i = 1; i < READINGS; i++)
            now();
        double mean = (now() - start) / READINGS;
        reading = mean < reading ? mean : reading;
    }
}

static int size_of(MPI_Comm comm)
{
    int size = 0;
    PMPI_Comm_size(comm, &size);
    return size;
}

static void record(MPI_Comm comm, double entry, double exit)
{
    if (size_of(comm) < size_of(MPI_COMM_WORLD)) {
        in_smaller_groups += exit - entry;
        return;
    }
    if (calls == MOST_CALLS)
        abort();
    entries[calls] = entry;
    exits[calls++] = exit;
}

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define ALIAS(Name) extern __typeof__(PMPI_##Name) MPI_##Name __attribute__((alias("PMPI_" #Name)));

#define TIMED(name, Name, collective, parameters, names, fields)                                                       \
    int PMPI_##Name(UNPACK parameters MPI_Comm comm)                                                                   \
    {                                                                                                                  \
        static __typeof__(PMPI_##Name) *next;                                                                          \
        next = next ? next : NEXT(PMPI_##Name);                                                                        \
        double entry = now();                                                                                          \
        int code = next(UNPACK names comm);                                                                            \
        record(comm, entry, now() - reading);                                                                          \
        return code;                                                                                                   \
    }                                                                                                                  \
    ALIAS(Name)

MPI_SIGNATURES(TIMED)

static double time_inside(void)
{
    double sum = in_smaller_groups;
    for (int i = 0; i < calls; i++)
        sum += exits[i] > entries[i] ? exits[i] - entries[i] : 0;
    return 1e3 * sum / size_of(MPI_COMM_WORLD);
}

int PMPI_Finalize(void)
{
    int rank = 0;
    double means[2] = {time_inside()};
    NEXT(PMPI_Allreduce)(MPI_IN_PLACE, entries, calls, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    means[1] = time_inside();
    NEXT(PMPI_Allreduce)(MPI_IN_PLACE, means, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        fprintf(stderr, "figure collectives_ms %f\nfigure collectives_less_waiting_ms %f\n", means[0], means[1]);
    return NEXT(PMPI_Finalize)();
}
ALIAS(Finalize)
