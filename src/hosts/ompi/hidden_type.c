/* What Open MPI knows about a datatype, and MPI's interface does not tell. */
#include "hosts/ompi/module.h"

#include <stdlib.h>

size_t hidden_type_packed_size(MPI_Datatype handle)
{
    const opal_datatype_t *layout = handle ? &handle->super : NULL;
    bool packed = layout && layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS && layout->true_lb == 0 &&
                  layout->ub - layout->lb == (ptrdiff_t)layout->size;
    return packed ? layout->size : 0;
}

/* One run of bytes, or evenly spaced ones. Some programs make such a type for every call. */
static const corale_type *describe_simple(const opal_datatype_t *layout, struct type_storage *storage)
{
    corale_field field = {&basic_types[CORALE_BASIC_UINT8], layout->size, layout->true_lb, 1, 0};
    if (!storage || !layout->size)
        return NULL;
    if (!(layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS)) {
        if (layout->desc.used != 1) /* a loop takes three entries */
            return NULL;
        const ddt_elem_desc_t *runs = &layout->desc.desc->elem;
        field = (corale_field){field.type, layout->size / runs->count, runs->disp, runs->count, runs->extent};
    }
    return type_init(storage, &field, 1, layout->ub - layout->lb);
}

/* Open MPI's own components make datatypes without recording the constructor's arguments. */
static corale_status list_runs(MPI_Datatype handle, const corale_type **type)
{
    enum { BATCH = 64 };
    opal_convertor_t convertor;
    OBJ_CONSTRUCT(&convertor, opal_convertor_t);
    opal_convertor_copy_and_prepare_for_send(ompi_mpi_local_convertor, &handle->super, 1, NULL, 0, &convertor);
    corale_field *fields = NULL;
    size_t count = 0;
    corale_status status = CORALE_OK;
    for (bool done = handle->super.size == 0; !done;) {
        struct iovec runs[BATCH];
        uint32_t listed = BATCH;
        size_t bytes = 0;
        corale_field *more = reallocarray(fields, count + BATCH, sizeof *fields);
        if (!more) {
            status = FAIL(CORALE_ERR_RESOURCE, "out of memory");
            break;
        }
        fields = more;
        done = opal_convertor_raw(&convertor, runs, &listed, &bytes);
        for (uint32_t i = 0; i < listed; i++)
            fields[count++] = (corale_field){CORALE_BYTE, runs[i].iov_len, (ptrdiff_t)runs[i].iov_base, 1, 0};
    }
    OBJ_DESTRUCT(&convertor);
    corale_type *made = NULL;
    if (status == CORALE_OK)
        status = corale_type_create(fields, count, handle->super.ub - handle->super.lb, &made);
    *type = made;
    free(fields);
    return status;
}

corale_status hidden_type_describe(MPI_Datatype handle, struct type_storage *storage, const corale_type **type)
{
    if ((*type = describe_simple(&handle->super, storage)))
        return CORALE_OK;
    return handle->args || ompi_datatype_is_predefined(handle) ? CORALE_OK : list_runs(handle, type);
}
