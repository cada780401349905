#include "netpath/recipe.h"

#include "netpath/named.h"
#include "shmem/error.h"

#include <stdlib.h>

/* Only these can decode a type made by a large-count constructor. An older library of the same ABI
 * has neither them nor such types. */
#if MPI_VERSION >= 4
#pragma weak PMPI_Type_get_envelope_c
#pragma weak PMPI_Type_get_contents_c
#endif

struct envelope {
    MPI_Count ints, addresses, counts, types;
    int combiner;
};

static int read_envelope(MPI_Datatype handle, struct envelope *e)
{
#if MPI_VERSION >= 4
    if (PMPI_Type_get_envelope_c)
        return PMPI_Type_get_envelope_c(handle, &e->ints, &e->addresses, &e->counts, &e->types, &e->combiner);
#endif
    int ints = 0;
    int addresses = 0;
    int types = 0;
    int combiner = 0;
    int code = PMPI_Type_get_envelope(handle, &ints, &addresses, &types, &combiner);
    *e = (struct envelope){ints, addresses, 0, types, combiner};
    return code;
}

/* The wide arguments of one constructor are all addresses or all counts. */
static int read_contents(MPI_Datatype handle, const struct envelope *e, int *ints, void *wide, MPI_Datatype *types)
{
    _Static_assert(sizeof(MPI_Aint) == sizeof(ptrdiff_t) && sizeof(MPI_Count) == sizeof(ptrdiff_t), "64 bits");
#if MPI_VERSION >= 4
    if (PMPI_Type_get_contents_c)
        return PMPI_Type_get_contents_c(handle, e->ints, e->addresses, e->counts, e->types, ints, wide, wide, types);
#endif
    return PMPI_Type_get_contents(handle, (int)e->ints, (int)e->addresses, (int)e->types, ints, wide, types);
}

/* Where the wide arguments stand among the ints. */
static size_t wide_position(const struct envelope *e)
{
    return e->counts && e->combiner == MPI_COMBINER_SUBARRAY ? 1
           : e->counts && e->combiner == MPI_COMBINER_DARRAY ? 3
                                                             : (size_t)e->ints;
}

/* MPICH's Fortran bindings of the removed MPI-1 constructors have combiners of their own. */
static int modern(int combiner)
{
#ifdef MPICH
    return combiner == MPI_COMBINER_HVECTOR_INTEGER    ? MPI_COMBINER_HVECTOR
           : combiner == MPI_COMBINER_HINDEXED_INTEGER ? MPI_COMBINER_HINDEXED
           : combiner == MPI_COMBINER_STRUCT_INTEGER   ? MPI_COMBINER_STRUCT
                                                       : combiner;
#else
    return combiner;
#endif
}

corale_status recipe_read(MPI_Datatype handle, struct recipe *recipe)
{
    struct envelope e = {0};
    int few_ints[RECIPE_SMALL];
    int *ints = few_ints;
    if (read_envelope(handle, &e) != MPI_SUCCESS)
        return FAIL(CORALE_ERR_HOST, "MPI_Type_get_envelope failed");
    size_t wide = (size_t)(e.addresses + e.counts);
    recipe->combiner = modern(e.combiner);
    recipe->count = (size_t)e.ints + wide;
    recipe->type_count = 0;
    recipe->numbers = recipe->few_numbers;
    recipe->types = recipe->few_types;
    if (e.types == 0)
        return CORALE_OK;
    if (recipe->count > RECIPE_SMALL) {
        recipe->numbers =
            malloc(recipe->count * (sizeof(ptrdiff_t) + sizeof(int)) + (size_t)e.types * sizeof(MPI_Datatype));
        if (!recipe->numbers)
            return FAIL(CORALE_ERR_RESOURCE, "out of memory");
        recipe->types = (MPI_Datatype *)(recipe->numbers + recipe->count);
        ints = (int *)(recipe->types + e.types);
    }
    size_t position = wide_position(&e);
    if (read_contents(handle, &e, ints, recipe->numbers + position, recipe->types) != MPI_SUCCESS) {
        recipe_free(recipe);
        return FAIL(CORALE_ERR_HOST, "MPI_Type_get_contents failed");
    }
    for (size_t i = 0; i < (size_t)e.ints; i++)
        recipe->numbers[i < position ? i : i + wide] = ints[i];
    recipe->type_count = (size_t)e.types;
    return CORALE_OK;
}

/* The derived ones among a recipe's types are new handles. Only those are made of other types. */
void recipe_free(struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->type_count; i++) {
        struct envelope e = {0};
        if (!named_find(recipe->types[i])->type && read_envelope(recipe->types[i], &e) == MPI_SUCCESS &&
            (e.types > 0 || e.combiner == MPI_COMBINER_STRUCT))
            PMPI_Type_free(&recipe->types[i]);
    }
    if (recipe->numbers != recipe->few_numbers)
        free(recipe->numbers);
}
