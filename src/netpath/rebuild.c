#include "netpath/rebuild.h"

#include "netpath/recipe.h"
#include "shmem/error.h"

static ptrdiff_t extent_of(MPI_Datatype handle)
{
    MPI_Count lower = 0;
    MPI_Count extent = 0;
    PMPI_Type_get_extent_x(handle, &lower, &extent);
    return (ptrdiff_t)extent;
}

static corale_status make(const corale_field *fields, size_t count, ptrdiff_t extent, struct type_storage *storage,
                          const corale_type **type)
{
    corale_type *made = NULL;
    corale_status status = type_make(storage, fields, count, extent, &made);
    *type = made;
    return status;
}

/* Indexed types and structs: a count, then block lengths, then displacements. */
static corale_status make_list(const struct recipe *recipe, ptrdiff_t extent, const corale_type *element,
                               struct type_storage *storage, const corale_type **type)
{
    int combiner = recipe->combiner;
    size_t count = (size_t)recipe->numbers[0];
    bool one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_elements = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    const ptrdiff_t *lengths = recipe->numbers + 1;
    const ptrdiff_t *places = lengths + (one_length ? 1 : count);
    corale_type *made = type_open(storage, count, extent);
    corale_status status = made ? CORALE_OK : CORALE_ERR_RESOURCE;
    for (size_t i = 0; status == CORALE_OK && i < count; i++) {
        corale_field field = {element, (size_t)lengths[one_length ? 0 : i],
                              places[i] * (in_elements ? element->extent : 1), 1, 0};
        if (i == 0 || recipe->type_count == 1) {
            status = type_add(made, &field);
        } else if ((status = rebuild_type(recipe->types[i], NULL, &field.type)) == CORALE_OK) {
            status = type_add(made, &field);
            type_release(field.type);
        }
    }
    if (status != CORALE_OK)
        type_release(made);
    *type = status == CORALE_OK ? made : NULL;
    return status;
}

/* In one dimension of `size`, runs of `run` indexes from `start`, `period` apart; the last may be cut short. */
struct selection {
    ptrdiff_t size, start, run, period;
};

static struct selection select_in_subarray(const ptrdiff_t *numbers, ptrdiff_t dimension)
{
    const ptrdiff_t *sizes = numbers + 1 + dimension;
    ptrdiff_t dimensions = numbers[0];
    return (struct selection){sizes[0], sizes[2 * dimensions], sizes[dimensions], sizes[0]};
}

static struct selection select_in_darray(const ptrdiff_t *numbers, ptrdiff_t dimension)
{
    ptrdiff_t dimensions = numbers[2];
    const ptrdiff_t *sizes = numbers + 3;
    const ptrdiff_t *grid = sizes + 3 * dimensions;
    ptrdiff_t size = sizes[dimension];
    ptrdiff_t distribution = sizes[dimensions + dimension];
    ptrdiff_t run = sizes[2 * dimensions + dimension];
    if (distribution == MPI_DISTRIBUTE_NONE)
        return (struct selection){size, 0, size, size};
    ptrdiff_t coordinate = numbers[1]; /* the grid of processes is always in row-major order */
    for (ptrdiff_t later = dimension + 1; later < dimensions; later++)
        coordinate /= grid[later];
    if (run == MPI_DISTRIBUTE_DFLT_DARG)
        run = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + grid[dimension] - 1) / grid[dimension];
    return (struct selection){size, coordinate % grid[dimension] * run, run, run * grid[dimension]};
}

/* Each dimension, from the fastest, is a type made of the one before. */
static corale_status make_array(const struct recipe *recipe, const corale_type *element, const corale_type **type)
{
    bool subarray = recipe->combiner == MPI_COMBINER_SUBARRAY;
    ptrdiff_t dimensions = recipe->numbers[subarray ? 0 : 2];
    bool fortran = recipe->numbers[recipe->count - 1] == MPI_ORDER_FORTRAN;
    corale_status status = CORALE_OK;
    type_retain(*type = element);
    for (ptrdiff_t i = 0; status == CORALE_OK && i < dimensions; i++) {
        struct selection in =
            (subarray ? select_in_subarray : select_in_darray)(recipe->numbers, fortran ? i : dimensions - 1 - i);
        const corale_type *inner = *type;
        ptrdiff_t whole = in.start + in.run > in.size ? 0 : (in.size - in.start - in.run) / in.period + 1;
        ptrdiff_t rest = in.start + whole * in.period;
        corale_field fields[] = {
            {inner, (size_t)in.run, in.start * inner->extent, (size_t)whole, in.period * inner->extent},
            {inner, rest < in.size ? (size_t)(in.size - rest) : 0, rest * inner->extent, 1, 0},
        };
        status = make(fields, COUNT_OF(fields), in.size * inner->extent, NULL, type);
        type_release(inner);
    }
    return status;
}

static corale_status follow(const struct recipe *recipe, ptrdiff_t extent, const corale_type *element,
                            struct type_storage *storage, const corale_type **type)
{
    const ptrdiff_t *numbers = recipe->numbers;
    corale_field field = {element, 1, 0, 1, 0};
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        break;
    case MPI_COMBINER_CONTIGUOUS:
        field.count = (size_t)numbers[0];
        break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        field = (corale_field){element, (size_t)numbers[1], 0, (size_t)numbers[0],
                               numbers[2] * (recipe->combiner == MPI_COMBINER_VECTOR ? element->extent : 1)};
        break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return make_list(recipe, extent, element, storage, type);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        return make_array(recipe, element, type);
    default:
        return FAIL(CORALE_ERR_HOST, "a datatype has the unknown combiner %d", recipe->combiner);
    }
    return make(&field, 1, extent, storage, type);
}

corale_status rebuild_type(MPI_Datatype handle, struct type_storage *storage, const corale_type **type)
{
    if ((*type = named_find(handle)->type))
        return CORALE_OK;
    MPI_Count size = 0;
    struct recipe recipe;
    PMPI_Type_size_x(handle, &size);
    corale_status status = recipe_read(handle, &recipe);
    if (status != CORALE_OK)
        return status;
    const corale_type *element = NULL;
    for (size_t i = 0; storage && i < recipe.type_count; i++)
        storage = named_find(recipe.types[i])->type ? storage : NULL; /* any other will be counted */
    if (size == 0 || recipe.type_count == 0)
        status = make(&(corale_field){CORALE_BYTE, (size_t)size, 0, 1, 0}, 1, extent_of(handle), storage, type);
    else if ((status = rebuild_type(recipe.types[0], NULL, &element)) == CORALE_OK)
        status = follow(&recipe, extent_of(handle), element, storage, type);
    type_release(element);
    recipe_free(&recipe);
    return status;
}
