#include "netpath/serve.h"

/* A call this large gains more than set-up costs. */
enum { WORTH_A_TEAM = 256 * KIB };

bool operands_take_derived(struct operands *operands, const struct comm *comm, MPI_Datatype handle,
                           struct type_storage *storage, const corale_type **type)
{
    if (handle == MPI_DATATYPE_NULL || !handle)
        return false;
    if (operands->latest == handle)
        type_retain(*type = operands->latest_type);
    else
        operands->status = derived_translate(handle, comm->host->type_reader, storage, type);
    operands->latest = handle;
    if (operands->status == CORALE_OK)
        operands->latest_type = operands->held[operands->held_count++] = *type;
    return operands->status == CORALE_OK;
}

bool operands_take_types(struct operands *operands, const struct comm *comm, const MPI_Datatype *types,
                         struct side *side)
{
    side->types = operands->held + operands->held_count;
    for (int rank = 0; types && rank < comm->size; rank++) {
        const corale_type *type = number_at(side->counts, rank) ? named_find(types[rank])->type : CORALE_BYTE;
        if (type)
            operands->held[operands->held_count++] = type;
        else if (!operands_take_derived(operands, comm, types[rank], NULL, &type))
            return false;
    }
    return types != NULL;
}

/* All ranks see the same calls here, as the empty ones never come. Only a call that may block can set up. */
int comm_warm_up(struct comm *comm, const struct call *call, enum form form)
{
    bool due = comm->warmup == 0 || call->bytes >= WORTH_A_TEAM * set_up_weight(comm->size) || form == FORM_PERSISTENT;
    if (due && (form != FORM_NONBLOCKING || comm->size == 1))
        return comm_set_up(comm);
    comm->warmup -= comm->warmup > 0;
    return MPI_SUCCESS;
}

int comm_fail(struct comm *comm, corale_status status)
{
    if (comm->team)
        team_fail(comm->team->blocking->local->team, status);
    return mpi_error_from(comm->handle, status);
}
