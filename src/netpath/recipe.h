/* How an MPI datatype was made. */
#pragma once

#include "shmem/base.h"

#include <mpi.h>

enum { RECIPE_SMALL = 9 /* a struct of four fields */ };

struct recipe {
    int combiner;
    size_t count;
    ptrdiff_t *numbers; /* the constructor's numeric arguments, in its order, whatever their width was */
    size_t type_count;
    MPI_Datatype *types;
    ptrdiff_t few_numbers[RECIPE_SMALL];
    MPI_Datatype few_types[RECIPE_SMALL];
};

corale_status recipe_read(MPI_Datatype handle, struct recipe *recipe);
void recipe_free(struct recipe *recipe);
