#include "core/brief.h"

/* `call` is a copy, which can live in registers. */
INLINE corale_status run_copy(corale_team *team, struct call *original, corale_collective collective)
{
    if (!call_is_brief(original, collective, team))
        return call_run(team->blocking, original);
    struct call call = *original;
    call.collective = collective;
    call.plain = false;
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
