#include "core/form.h"

#include "core/card.h"
#include "core/survey.h"
#include "shmem/arena.h"

#include <corale_lab.h>

#include <stdio.h>
#include <stdlib.h>

/* Up to this size, a failure to allocate cannot keep a rank out of the exchange. */
enum { CARDS_ON_STACK = 64 };

struct draft {
    const corale_host *host;
    const struct segment *arena;
    struct pooled *controls[STANDING_LANES]; /* until a lane takes them over */
    struct card *cards;
    int *order; /* all ranks by node, until cards_crowding takes it as scratch */
    struct nodes nodes;
    corale_team *team;
};

static _Atomic int latest_reader_node = -1;

int form_reader_node(void)
{
    int node = latest_reader_node;
    return node < 0 ? placement_local_node() : node;
}

corale_status form_open_arena(const struct segment **arena)
{
    const struct settings *settings = settings_get();
    return arena_open(settings->memory + settings->shared_limit, settings->memory, arena);
}

static corale_status exchange(const corale_host *host, const void *mine, void *all, size_t bytes)
{
    int code = host->allgather(host->context, mine, all, bytes);
    return code == 0 ? CORALE_OK : FAIL(CORALE_ERR_HOST, "the host's allgather failed with %d", code);
}

corale_status form_vote(const corale_host *host, corale_status own)
{
    uint8_t ballot = (uint8_t)own;
    uint8_t ballots[host->size];
    corale_status status = exchange(host, &ballot, ballots, sizeof ballot);
    for (int rank = 0; status == CORALE_OK && rank < host->size; rank++)
        if (ballots[rank] != CORALE_OK)
            status = ballots[rank] == own ? own : blame_rank(ballots[rank], rank);
    return status;
}

static corale_status prepare(struct draft *draft, struct card *card)
{
    const struct settings *settings = settings_get();
    struct placement control = settings_placement(settings->control_placement, card->numa_node);
    corale_status status = settings_check_values();
    if (status == CORALE_OK && (status = placement_check(control)) != CORALE_OK)
        return FAIL(status, "setting control_placement: %s", corale_error());
    if (status == CORALE_OK &&
        (status = placement_check(settings_placement(settings->data_placement, card->numa_node))) != CORALE_OK)
        return FAIL(status, "setting data_placement: %s", corale_error());
    if (status != CORALE_OK || (status = form_open_arena(&draft->arena)) != CORALE_OK)
        return status;
    card->arena.owner = draft->arena->address.owner;
    card->arena.nonce = draft->arena->address.nonce;
    card->arena.span = draft->arena->address.span;
    card->arena.descriptor = draft->arena->address.descriptor;
    for (int i = 0; i < STANDING_LANES; i++) {
        if ((status = lane_take_control(settings->memory, control, &draft->controls[i])) != CORALE_OK)
            return status;
        card->lanes[i] =
            (struct lane_address){(uint64_t)(draft->controls[i]->start - draft->arena->base), lane_new_lease()};
    }
    return CORALE_OK;
}

/* The rank that reads this one most: its parent on the way up, or for the head its first child. */
static int main_reader(const struct tree *tree)
{
    for (const struct tier *tier = tree->tier; tier < tree->tier + tree->tiers; tier++)
        if (tier->own > 0)
            return tree->rank_at[tier->bounds[0]];
    return tree->rank_at[1];
}

static corale_status reach(const struct draft *draft, int rank, struct peer **peer)
{
    const struct segment_address *arena = &draft->cards[rank].arena;
    corale_status status = peer_acquire(arena, peer);
    if (status == CORALE_OK)
        return status;
    return process_lives(arena->owner) ? FAIL(status, "cannot reach rank %d: %s", rank, corale_error())
                                       : FAIL(CORALE_ERR_PEER_LOST, "rank %d died while the team was forming", rank);
}

static corale_status open_lanes(struct draft *draft)
{
    const struct settings *settings = settings_get();
    corale_team *team = draft->team;
    const struct card *own = &draft->cards[draft->host->rank];
    int reader_node = draft->cards[team->names[main_reader(team->fan_in)]].numa_node;
    latest_reader_node = reader_node;
    team->arena = draft->arena->base;
    team->arena_span = draft->arena->address.span;
    if (settings_allow_cross_memory()) /* no other team of any process has this one */
        team->seal = own->arena.nonce + own->lanes[0].lease;
    team->control_placement = settings_placement(settings->control_placement, reader_node);
    team->data_placement = settings_placement(settings->data_placement, reader_node);

    struct lane **lanes[STANDING_LANES] = {&team->blocking, &team->queued};
    for (int i = 0; i < STANDING_LANES; i++) {
        corale_status status = pool_move(draft->controls[i], team->control_placement);
        if (status != CORALE_OK)
            return status;
        *lanes[i] = lane_create(team, draft->controls[i], own->lanes[i].lease);
        draft->controls[i] = NULL;
        if (!*lanes[i])
            return FAIL(CORALE_ERR_RESOURCE, "out of memory");
        for (int rank = 0; rank < team->size; rank++) {
            const struct card *card = &draft->cards[team->names[rank]];
            struct peer *peer = NULL;
            if (card->arena.nonce != own->arena.nonce && (status = reach(draft, team->names[rank], &peer)) != CORALE_OK)
                return status;
            lane_connect(*lanes[i], rank, peer, card->lanes[i]);
        }
    }
    return CORALE_OK;
}

static corale_status assemble(struct draft *draft)
{
    const corale_host *host = draft->host;
    int *node_of = draft->nodes.node_of = malloc((size_t)host->size * sizeof *node_of);
    if (!node_of)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    draft->nodes.count = cards_number_nodes(draft->cards, host->size, draft->order, node_of);
    int rank = 0;
    int size = 1;
    for (int other = 0; other < host->size; other++)
        if (other != host->rank && node_of[other] == node_of[host->rank]) {
            rank += other < host->rank;
            size++;
        }

    struct manners manners = {cards_crowding(draft->cards, host->size, host->rank, draft->order), host->progress,
                              host->context};
    corale_team *team = draft->team = size == 1 ? team_create_bare(0, 1, manners) : team_allocate(rank, size, manners);
    struct seat *seats = malloc((size_t)size * sizeof *seats);
    bool planned = team && seats && (team->names = calloc((size_t)size, sizeof *team->names));
    for (int other = 0, member = 0; planned && other < host->size; other++)
        if (node_of[other] == node_of[host->rank]) {
            seats[member] = draft->cards[other].seat;
            team->names[member++] = other;
        }
    planned = planned && (size == 1 || team_plan(team, size > 2 ? seats : NULL)); /* two may or may not have seats */
    free(seats);
    return !planned ? FAIL(CORALE_ERR_RESOURCE, "out of memory") : size == 1 ? CORALE_OK : open_lanes(draft);
}

static corale_status require_one_node(const struct draft *draft)
{
    for (int rank = 1; rank < draft->host->size; rank++)
        if (draft->cards[rank].node != draft->cards[0].node)
            return FAIL(CORALE_ERR_UNREACHABLE,
                        "ranks 0 and %d cannot share memory: they differ in host, user or PID namespace, "
                        "or one is not dumpable",
                        rank);
    return CORALE_OK;
}

/* `own` is how this rank has fared since the last time. */
static corale_status exchange_cards(struct draft *draft, struct card *card, corale_status own)
{
    const corale_host *host = draft->host;
    char cause[ERROR_TEXT_BYTES] = "";
    card->status = (uint8_t)own;
    if (own != CORALE_OK)
        snprintf(cause, sizeof cause, "%s", corale_error());
    corale_status status = exchange(host, card, draft->cards, sizeof *card);
    return status != CORALE_OK ? status : cards_check(draft->cards, host->size, host->rank, cause);
}

/* Until the team has formed, a mailbox's slots are free for it. */
static void *survey_place(char *mailbox)
{
    _Static_assert(sizeof(struct survey) <= SLOTS * sizeof(struct post), "it fits the slots");
    return ((struct mailbox *)mailbox)->posts;
}

static corale_status fetch_survey(const struct draft *draft, int surveyor, struct survey *survey)
{
    struct peer *peer = NULL;
    corale_status status = reach(draft, surveyor, &peer);
    if (status != CORALE_OK)
        return status;
    memcpy(survey, survey_place(peer->base + draft->cards[surveyor].lanes[0].offset), sizeof *survey);
    peer_release(peer);
    return CORALE_OK;
}

/* Then exchanges the cards again, with everyone's seat. */
static corale_status share_survey(struct draft *draft, struct card *card)
{
    const corale_host *host = draft->host;
    int surveyor = NOBODY;
    if (!cards_want_survey(draft->cards, host->size, draft->order, host->rank, &surveyor))
        return CORALE_OK;
    if (surveyor == host->rank)
        memcpy(survey_place(draft->controls[0]->start), survey_get(), sizeof(struct survey));
    corale_status status = form_vote(host, CORALE_OK);
    if (status != CORALE_OK)
        return status;

    struct survey fetched;
    const struct survey *survey = survey_if_known();
    if (!survey && surveyor != NOBODY && (status = fetch_survey(draft, surveyor, &fetched)) == CORALE_OK)
        survey = &fetched;
    card_take_seat(card, host->rank, survey);
    status = exchange_cards(draft, card, status);
    if (status == CORALE_OK && survey) /* only now is it certain that the surveyor had not given up its mailbox */
        survey_adopt(survey);
    return status;
}

static corale_status negotiate(struct draft *draft, const char *refusal, bool one_node)
{
    const corale_host *host = draft->host;
    struct card card;
    card_fill(&card, host->rank);
    corale_status status =
        exchange_cards(draft, &card, refusal ? FAIL(CORALE_ERR_UNSUPPORTED, "%s", refusal) : prepare(draft, &card));
    if (status == CORALE_OK && one_node)
        status = require_one_node(draft);
    if (status != CORALE_OK)
        return status;
    cards_sort_by_node(draft->cards, host->size, draft->order);
    if ((status = share_survey(draft, &card)) != CORALE_OK)
        return status;
    status = assemble(draft);
    return form_vote(host, status != CORALE_OK ? status : settings_check_machine());
}

corale_status team_form(const corale_host *host, const char *refusal, struct nodes *nodes, corale_team **team)
{
    struct card few[CARDS_ON_STACK];
    int order_of_few[CARDS_ON_STACK];
    struct draft draft = {.host = host, .cards = few, .order = order_of_few};
    corale_status status = CORALE_OK;
    if (host->size > MAX_TEAM_SIZE)
        return FAIL(CORALE_ERR_RESOURCE, "a team has at most %d ranks, not %d", MAX_TEAM_SIZE, host->size);
    if (host->size > CARDS_ON_STACK) {
        draft.cards = malloc((size_t)host->size * (sizeof *draft.cards + sizeof *draft.order));
        draft.order = draft.cards ? (int *)(draft.cards + host->size) : NULL;
        status = form_vote(host, draft.cards ? CORALE_OK : FAIL(CORALE_ERR_RESOURCE, "out of memory"));
    }
    if (status == CORALE_OK)
        status = negotiate(&draft, refusal, !nodes);

    for (int i = 0; i < STANDING_LANES; i++)
        if (draft.controls[i])
            pool_give_control(draft.controls[i]);
    if (draft.cards != few)
        free(draft.cards);
    if (status == CORALE_OK && nodes)
        *nodes = draft.nodes;
    else
        free(draft.nodes.node_of);
    if (status != CORALE_OK && draft.team)
        team_release(draft.team);
    *team = status == CORALE_OK ? draft.team : NULL;
    peers_sweep(false);
    return status;
}

corale_status corale_team_create(const corale_host *host, corale_team **team)
{
    if (!host || !team || !host->allgather)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_create: `%s` is NULL",
                    !host   ? "host"
                    : !team ? "team"
                            : "allgather");
    if (host->rank < 0 || host->rank >= host->size)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_create: there is no rank %d in a team of %d", host->rank,
                    host->size);
    return team_form(host, NULL, NULL, team);
}
