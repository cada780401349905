#include "core/team.h"

#include "core/drive.h"
#include "core/measure.h"
#include "core/request.h"
#include "core/settings.h"

#include <stdio.h>
#include <stdlib.h>

corale_team *team_allocate(int rank, int size, struct manners manners)
{
    const struct settings *settings = settings_get();
    corale_team *team = malloc(sizeof *team);
    if (!team)
        return NULL;
    size_t ring = settings->ring ? (size_t)1 << (63 - __builtin_clzl(settings->ring)) : 0;
    *team = (corale_team){.rank = rank,
                          .size = size,
                          .folds_once = size == 1,
                          .spends = cpu_likes_spending(),
                          .kernels = kernels_chosen(),
                          .radix = (int)settings->radix,
                          .manners = manners,
                          .chunk = max_size(ring / SLOTS, INLINE_BYTES),
                          .memory = settings->memory,
                          .timeout = settings->timeout_ms * MILLISECOND,
                          .first_sequence = settings->first_call * SEQUENCE_CALL,
                          .users = 1};
    return team;
}

corale_team *team_create_bare(int rank, int size, struct manners manners)
{
    corale_team *team = team_allocate(rank, size, manners);
    if (team && (!(team->blocking = lane_create(team, NULL, 0)) || !(team->queued = lane_create(team, NULL, 0)))) {
        team_release(team);
        return NULL;
    }
    return team;
}

bool team_plan(corale_team *team, const struct seat *seats)
{
    team->crowded = team->manners.crowding != CROWDING_NONE;
    team->choices = choices_create(team->size, team->crowded);
    team->fan_in = tree_create(team->size, team->rank, seats, team->radix);
    team->fan_out = tree_create(team->size, team->rank, seats, (int)settings_get()->fan_out);
    if (!team->choices || !team->fan_in || !team->fan_out)
        return false;
    choices_brief_below(team->choices, team->size, INLINE_BYTES, team->slot_below);
    team->folds_once = team->fan_in->height <= 1 && team->fan_out->height <= 1;
    if (tree_keeps_rank_order(team->fan_in))
        return true;
    team->ordered = tree_create(team->size, team->rank, NULL, team->radix);
    return team->ordered != NULL;
}

static void close_lane(struct lane *lane)
{
    if (lane && lane->team->bridge)
        lane->team->bridge->close_lane(lane);
    lane_close(lane);
}

void team_retain(corale_team *team)
{
    team->users++;
}

void team_release(corale_team *team)
{
    if (--team->users > 0)
        return;
    close_lane(team->blocking);
    close_lane(team->queued);
    if (team_is_broken(team)) {
        lanes_reap();
        peers_sweep(true);
    }
    if (team->bridge)
        team->bridge->close(team);
    if (team->farewell.call)
        team->farewell.call(team->farewell.context);
    free(team->choices);
    free(team->fan_in);
    free(team->fan_out);
    free(team->ordered);
    free(team->names);
    free(team);
}

void corale_team_free(corale_team *team)
{
    if (!team)
        return;
    requests_finish(team->queued);
    team_release(team);
}

int corale_team_rank(const corale_team *team)
{
    return team ? team->rank : -1;
}

int corale_team_size(const corale_team *team)
{
    return team ? team->size : 0;
}

void team_fail(corale_team *team, corale_status status)
{
    if (atomic_exchange(&team->failing, true))
        return;
    team->seal = 0;
    snprintf(team->failure, sizeof team->failure, "%s", corale_error());
    struct mailbox *box = team->blocking->box;
    if (box) {
        memcpy(box->fault_text, team->failure, sizeof box->fault_text);
        atomic_store(&box->fault, (int)status);
    }
    atomic_store(&team->status, (int)status);
}

corale_status team_failure(const corale_team *team)
{
    return FAIL((corale_status)team->status, "%s", team->failure);
}

/* One allgather carries the mailboxes' addresses and the vote: a rank that has no mailbox sends zeros. */
static corale_status connect_lane(corale_team *team, struct lane *lane)
{
    struct lane_address own = lane ? lane_address(lane) : (struct lane_address){0};
    struct lane_address all[team->size];
    struct call call;
    call_on_bytes(&call, CORALE_ALLGATHER, &own, all, sizeof own, 0);
    call_measure(&call, team);
    corale_status status = call_run(team->blocking, &call);
    for (int rank = 0; status == CORALE_OK && rank < team->size; rank++)
        if (!all[rank].lease)
            status = FAIL(CORALE_ERR_RESOURCE,
                          "rank %d has no memory for another persistent request: see CORALE_MEMORY", team->names[rank]);
    for (int rank = 0; status == CORALE_OK && rank < team->size; rank++) {
        struct peer *peer = team->blocking->links[rank].peer;
        if (peer)
            peer->users++;
        lane_connect(lane, rank, peer, all[rank]);
    }
    return status;
}

/* A rank that has no lane takes part too, so that all fail alike. */
static corale_status agree_on_lane(corale_team *team, struct lane *lane)
{
    if (team->bridge)
        return team->bridge->open_lane(team, lane);
    if (team->blocking->box)
        return connect_lane(team, lane);
    return lane ? CORALE_OK : FAIL(CORALE_ERR_RESOURCE, "out of memory");
}

corale_status team_open_lane(corale_team *team, struct lane **lane)
{
    bool shares = team->blocking->box != NULL;
    struct pooled *control = NULL;
    if (shares && lane_take_control(team->memory, team->control_placement, &control) == CORALE_OK &&
        pool_move(control, team->control_placement) != CORALE_OK) {
        pool_give_control(control);
        control = NULL;
    }
    *lane = control || !shares ? lane_create(team, control, lane_new_lease()) : NULL;
    corale_status status = agree_on_lane(team, *lane);
    if (status == CORALE_OK)
        team_retain(team);
    else
        lane_close(*lane);
    return status;
}

void team_decline_lane(corale_team *team)
{
    agree_on_lane(team, NULL);
}

void team_close_lane(struct lane *lane)
{
    corale_team *team = lane->team;
    close_lane(lane);
    team_release(team);
}
