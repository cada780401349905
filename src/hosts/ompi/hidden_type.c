/* Datatypes, read from Open MPI's own records. */
#include "hosts/ompi/module.h"

#define BYTES (&basic_types[CORALE_BASIC_UINT8])

size_t hidden_type_packed_size(MPI_Datatype handle)
{
    const opal_datatype_t *layout = handle ? &handle->super : NULL;
    bool packed = layout && layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS && layout->true_lb == 0 &&
                  layout->ub - layout->lb == (ptrdiff_t)layout->size;
    return packed ? layout->size : 0;
}

/* A description lists evenly spaced runs, and loops round further entries. Places are those of a loop's first turn. */
static corale_status read_entries(const dt_elem_desc_t *entries, size_t count, ptrdiff_t extent,
                                  struct type_storage *storage, corale_type **type)
{
    *type = type_open(storage, count, extent);
    corale_status status = *type ? CORALE_OK : CORALE_ERR_RESOURCE;
    for (size_t i = 0; status == CORALE_OK && i < count; i++) {
        const ddt_elem_desc_t *runs = &entries[i].elem;
        if (runs->common.type != OPAL_DATATYPE_LOOP) {
            size_t run = runs->blocklen * opal_datatype_basicDatatypes[runs->common.type]->size;
            status = type_add(*type, &(corale_field){BYTES, run, runs->disp, runs->count, runs->extent});
            continue;
        }
        const ddt_loop_desc_t *loop = &entries[i].loop;
        corale_type *turn = NULL;
        if ((status = read_entries(entries + i + 1, loop->items - 1, loop->extent, NULL, &turn)) == CORALE_OK)
            status = type_add(*type, &(corale_field){turn, loop->loops, 0, 1, 0});
        type_release(turn);
        i += loop->items; /* to its end marker */
    }
    return status;
}

static bool is_one_run(const opal_datatype_t *layout)
{
    return layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS || layout->size == 0;
}

static bool is_simple(const opal_datatype_t *layout)
{
    bool simple = layout->desc.used <= FEW_FIELDS;
    for (size_t i = 0; simple && i < layout->desc.used; i++)
        simple = layout->desc.desc[i].elem.common.type != OPAL_DATATYPE_LOOP;
    return simple;
}

/* Open MPI's own components make datatypes without recording the constructor's arguments. */
static enum keeping keeping_of(MPI_Datatype handle)
{
    return !handle->args                                             ? KEEP_NEVER
           : is_one_run(&handle->super) || is_simple(&handle->super) ? KEEP_IF_REUSED
                                                                     : KEEP_ALWAYS;
}

static corale_status read_type(MPI_Datatype handle, struct type_storage *storage, const corale_type **type)
{
    const opal_datatype_t *layout = &handle->super;
    ptrdiff_t extent = layout->ub - layout->lb;
    corale_type *made = NULL;
    corale_status status =
        is_one_run(layout)
            ? type_make(storage, &(corale_field){BYTES, layout->size, layout->true_lb, 1, 0}, 1, extent, &made)
            : read_entries(layout->desc.desc, layout->desc.used, extent, is_simple(layout) ? storage : NULL, &made);
    if (status == CORALE_OK && made->size != layout->size)
        status = FAIL(CORALE_ERR_HOST, "a datatype's description has %zu bytes, not %zu", made->size, layout->size);
    if (status != CORALE_OK)
        type_release(made);
    *type = status == CORALE_OK ? made : NULL;
    return status;
}

const struct type_reader hidden_type_reader = {keeping_of, read_type};
