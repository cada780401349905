#include "core/brief.h"

/* `call` is a copy, which can live in registers. Made in one piece, it would not. */
INLINE corale_status run_copy(corale_team *team, struct call *original, corale_collective collective)
{
    if (!call_is_brief(original, collective, team))
        return call_run(team->blocking, original);
    struct call call;
    call.collective = collective;
    call.root = original->root;
    call.in_place = original->in_place;
    call.plain = false;
    call.send = original->send;
    call.recv = original->recv;
    call.reducer = original->reducer;
    call.bytes = original->bytes;
    call.in = original->in;
    call.out = original->out;
    call.out_start = original->out_start;
    call.signature = original->signature;
    call.at.length = 0; /* not read before it is set, but a sanitizing gcc cannot tell */
    original->algorithm = brief_algorithm(collective);
    return call_run_brief(&call, collective, team) ? CORALE_OK : team_failure(team);
}

#define DEFINE_RUN(collective)                                                                                         \
    static corale_status run_##collective(corale_team *team, struct call *call)                                        \
    {                                                                                                                  \
        return run_copy(team, call, collective);                                                                       \
    }

FOR_EACH_COLLECTIVE(DEFINE_RUN)

corale_status team_run(corale_team *team, struct call *call)
{
#define ROW(collective) [collective] = run_##collective,
    static corale_status (*const runs[CORALE_COLLECTIVES])(corale_team *, struct call *) = {FOR_EACH_COLLECTIVE(ROW)};
    return runs[call->collective](team, call);
}
