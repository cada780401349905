/* The blocking collectives of corale.h. */
#include "core/arguments.h"
#include "core/brief.h"

static __attribute__((noinline)) corale_status run_any(corale_team *team, const corale_call *asked)
{
    struct call call;
    corale_status status = take_call(team, asked, &call);
    return status != CORALE_OK || call_is_empty(&call) ? status : team_run(team, &call);
}

/* `collective` is asked->collective, as a constant. */
INLINE corale_status run_plain(corale_team *team, const corale_call *asked, corale_collective collective)
{
    if (!brief_algorithm(collective)) /* its sides may have no one type */
        return run_any(team, asked);
    struct call call;
    call_clear_sides(&call);
    if (asked->collective != collective)
        __builtin_unreachable();
    corale_status status = take_sizes(team, asked, &call);
    if (status != CORALE_OK)
        return status;
    if (!call.send.type->plain || !call.recv.type->plain || !call_is_brief(&call, collective, team))
        return run_any(team, asked);
    call.plain = true;
    call.in.type = call.out.type = NULL;
    call_bind_plain(&call, collective, team);
    return call_run_brief(&call, collective, team) ? CORALE_OK : team_failure(team);
}

corale_status corale_run(corale_team *team, const corale_call *call)
{
#define RUN_PLAIN(collective)                                                                                          \
    case collective:                                                                                                   \
        return run_plain(team, call, collective);
    switch (team && call ? call->collective : CORALE_COLLECTIVES) {
        FOR_EACH_COLLECTIVE(RUN_PLAIN)
    default:
        return run_any(team, call);
    }
}

corale_status corale_barrier(corale_team *team)
{
    return corale_run(team, &(corale_call){.collective = CORALE_BARRIER});
}

corale_status corale_bcast(corale_team *team, void *data, size_t count, const corale_type *type, int root)
{
    return corale_run(team, &(corale_call){CORALE_BCAST, .recv = {data, type, count}, .root = root});
}

corale_status corale_reduce(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                            corale_op op, int root)
{
    return corale_run(team, &(corale_call){CORALE_REDUCE, {send}, {recv, type, count}, op, root});
}

corale_status corale_allreduce(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                               corale_op op)
{
    return corale_run(team, &(corale_call){CORALE_ALLREDUCE, {send}, {recv, type, count}, op});
}

static corale_status run_blocks(corale_team *team, corale_collective collective, const void *send, void *recv,
                                size_t count, const corale_type *type, int root)
{
    return corale_run(team, &(corale_call){collective, {send, type, count}, {recv, type, count}, .root = root});
}

corale_status corale_gather(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                            int root)
{
    return run_blocks(team, CORALE_GATHER, send, recv, count, type, root);
}

corale_status corale_scatter(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type,
                             int root)
{
    return run_blocks(team, CORALE_SCATTER, send, recv, count, type, root);
}

corale_status corale_allgather(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type)
{
    return run_blocks(team, CORALE_ALLGATHER, send, recv, count, type, 0);
}

corale_status corale_alltoall(corale_team *team, const void *send, void *recv, size_t count, const corale_type *type)
{
    return run_blocks(team, CORALE_ALLTOALL, send, recv, count, type, 0);
}

corale_status corale_bcast_from_any(corale_team *team, void *data, size_t count, const corale_type *type, bool sending,
                                    int *root)
{
    corale_call asked = {CORALE_BCAST, .recv = {data, type, count}};
    struct call call;
    corale_status status = take_call(team, &asked, &call);
    if (status != CORALE_OK)
        return status;
    if (team->bridge)
        return FAIL(CORALE_ERR_UNSUPPORTED, "a bcast from an unknown root is not offered across nodes");
    if (team->size == 1 && !sending)
        return REFUSE(&asked, "the only rank is not sending");
    asked.root = sending ? team->rank : NOBODY;
    call_on_bytes(&call, CORALE_BCAST, NULL, &asked.root, sizeof asked.root, NOBODY);
    call_measure(&call, team);
    if ((status = call_run(team->blocking, &call)) != CORALE_OK)
        return status;
    if (root)
        *root = asked.root;
    return corale_run(team, &asked);
}
