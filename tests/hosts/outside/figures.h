/* What the programs that `measure` runs have in common. */
#pragma once

#include <stddef.h>

/* In seconds. MPI_Wtime may start from another moment on each rank. */
double now(void);

/* Sorts the values. */
double median(double *values, size_t count);

/* Rank 0 prints a line of `figure NAME VALUE`. */
void print(const char *name, double value);
