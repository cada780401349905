#include "core/card.h"

#include "core/survey.h"
#include "shmem/cgroups.h"

#include <stdlib.h>

static _Atomic int crowding_so_far;

void card_take_seat(struct card *card, int rank, const struct survey *survey)
{
    card->seat = settings_get()->topology ? topology_core_seat(rank) : survey_own_seat(survey);
}

void card_fill(struct card *card, int rank)
{
    struct identity identity = process_identity();
    memset(card, 0, sizeof *card); /* the padding travels too */
    strncpy(card->version, corale_version(), sizeof card->version - 1);
    memcpy(card->settings, settings_get()->digests, sizeof card->settings);
    card->crowding = (uint8_t)crowding_so_far;
    card->numa_node = placement_local_node();
    const struct survey *survey = survey_if_known();
    card->lacks_survey = !survey;
    card_take_seat(card, rank, survey);
    struct affinity affinity = process_affinity();
    card->affinity.digest = affinity.digest;
    card->affinity.cpus = affinity.cpus;
    struct quota quota = cgroups_cpu_quota();
    card->cpu_quota = (float)quota.cpus;
    card->quota_group = quota.group;
    card->machine = identity.machine;
    card->node = identity.node;
}

corale_status blame_rank(corale_status status, int rank)
{
    const char *what = status == CORALE_ERR_SETTING       ? "has a bad setting"
                       : status == CORALE_ERR_UNREACHABLE ? "cannot open another rank's shared memory"
                       : status == CORALE_ERR_UNSUPPORTED ? "declined"
                                                          : "is out of memory or descriptors";
    return FAIL(status, "rank %d %s", rank, what);
}

corale_status cards_check(const struct card *cards, int size, int rank, const char *cause)
{
    int length = sizeof cards->version;
    for (int other = 1; other < size; other++)
        if (memcmp(cards[other].version, cards[0].version, sizeof cards->version) != 0)
            return FAIL(CORALE_ERR_MISMATCH, "rank 0 runs corale %.*s, but rank %d runs corale %.*s", length,
                        cards[0].version, other, length, cards[other].version);
    for (int other = 0; other < size; other++) {
        corale_status status = cards[other].status;
        if (status != CORALE_OK)
            return cards[rank].status == status ? FAIL(status, "%s", cause) : blame_rank(status, other);
    }
    for (int other = 1; other < size; other++)
        for (int i = 0; i < MAX_AGREED_SETTINGS; i++)
            if (cards[other].settings[i] != cards[0].settings[i])
                return FAIL(CORALE_ERR_MISMATCH, "ranks 0 and %d differ in the setting `%s`", other,
                            settings_agreed_name(i));
    return CORALE_OK;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

INLINE const struct card *card_of(const void *rank, const void *cards)
{
    return (const struct card *)cards + *(const int *)rank;
}

static int by_affinity(const void *left, const void *right, void *cards)
{
    return compare(card_of(left, cards)->affinity.digest, card_of(right, cards)->affinity.digest);
}

static int by_quota_group(const void *left, const void *right, void *cards)
{
    return compare(card_of(left, cards)->quota_group, card_of(right, cards)->quota_group);
}

/* How many of `ranks` equal the first. They must be sorted by `order`. */
static int run_of(const struct card *cards, const int *ranks, int count,
                  int (*order)(const void *, const void *, void *))
{
    int run = 1;
    while (run < count && order(ranks, ranks + run, (void *)cards) == 0)
        run++;
    return run;
}

/* How many of `ranks` their affinity masks let run at once, if unequal masks do not overlap. It reorders them. */
static int running_at_once(const struct card *cards, int *ranks, int count)
{
    int running = 0;
    qsort_r(ranks, (size_t)count, sizeof *ranks, by_affinity, (void *)cards);
    for (int first = 0, rivals = 0; first < count; first += rivals) {
        rivals = run_of(cards, ranks + first, count - first, by_affinity);
        running += (int)min_size((size_t)rivals, (size_t)cards[ranks[first]].affinity.cpus);
    }
    return running;
}

/* Containers on one machine each have their own quota. It reorders `ranks`. */
static bool overdraw_a_quota(const struct card *cards, int *ranks, int count)
{
    qsort_r(ranks, (size_t)count, sizeof *ranks, by_quota_group, (void *)cards);
    for (int first = 0, sharers = 0; first < count; first += sharers) {
        sharers = run_of(cards, ranks + first, count - first, by_quota_group);
        float quota = cards[ranks[first]].cpu_quota;
        if (quota > 0 && quota < (float)running_at_once(cards, ranks + first, sharers))
            return true;
    }
    return false;
}

enum crowding cards_crowding(const struct card *cards, int size, int rank, int *scratch)
{
    size_t setting = settings_get()->crowded;
    if (setting != ANSWER_AUTO)
        return setting == ANSWER_YES ? CROWDING_CPUS : CROWDING_NONE;
    int neighbours = 0;
    enum crowding worst = CROWDING_NONE;
    for (int other = 0; other < size; other++)
        if (cards[other].machine == cards[rank].machine) {
            scratch[neighbours++] = other;
            worst = cards[other].crowding > worst ? (enum crowding)cards[other].crowding : worst;
        }
    if (overdraw_a_quota(cards, scratch, neighbours))
        worst = CROWDING_QUOTA;
    else if (worst == CROWDING_NONE && running_at_once(cards, scratch, neighbours) < neighbours)
        worst = CROWDING_CPUS;
    crowding_so_far = (int)worst;
    return worst;
}

static int by_node_then_rank(const void *left, const void *right, void *cards)
{
    int order = compare(card_of(left, cards)->node, card_of(right, cards)->node);
    return order ? order : *(const int *)left - *(const int *)right;
}

void cards_sort_by_node(const struct card *cards, int size, int *sorted)
{
    for (int rank = 0; rank < size; rank++)
        sorted[rank] = rank;
    qsort_r(sorted, (size_t)size, sizeof *sorted, by_node_then_rank, (void *)cards);
}

/* Of the ranks of one node. Two have only one possible tree, so they need no seats. */
static int surveyor_among(const struct card *cards, const int *ranks, int count)
{
    int lacking = 0;
    int surveyor = ranks[0];
    for (int i = 0; i < count; i++) {
        lacking += cards[ranks[i]].lacks_survey;
        surveyor = cards[surveyor].lacks_survey && !cards[ranks[i]].lacks_survey ? ranks[i] : surveyor;
    }
    return count > 2 && lacking ? surveyor : NOBODY;
}

bool cards_want_survey(const struct card *cards, int size, const int *sorted, int rank, int *surveyor)
{
    bool wanted = false;
    for (int first = 0, end = 0; first < size; first = end) {
        while (end < size && cards[sorted[end]].node == cards[sorted[first]].node)
            end++;
        int chosen = surveyor_among(cards, sorted + first, end - first);
        wanted |= chosen != NOBODY;
        if (cards[sorted[first]].node == cards[rank].node)
            *surveyor = chosen;
    }
    return wanted;
}

int cards_number_nodes(const struct card *cards, int size, const int *sorted, int *node_of)
{
    /* First each rank gets the lowest rank of its node, and then that rank's number. */
    for (int i = 0; i < size; i++)
        node_of[sorted[i]] =
            i && cards[sorted[i]].node == cards[sorted[i - 1]].node ? node_of[sorted[i - 1]] : sorted[i];
    int nodes = 0;
    for (int rank = 0; rank < size; rank++)
        node_of[rank] = node_of[rank] == rank ? nodes++ : node_of[node_of[rank]];
    return nodes;
}
