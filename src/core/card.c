#include "core/card.h"

#include "core/survey.h"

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
    card->cpu_quota = (float)process_cpu_quota();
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

static int by_affinity(const void *left, const void *right, void *cards)
{
    uint64_t a = ((const struct card *)cards)[*(const int *)left].affinity.digest;
    uint64_t b = ((const struct card *)cards)[*(const int *)right].affinity.digest;
    return (a > b) - (a < b);
}

/* `neighbours` are on the card's machine, and `rivals` have its affinity mask too. Both include its own rank. */
static enum crowding crowding_of(const struct card *card, int neighbours, int rivals)
{
    /* The CPUs that the neighbours can use at once, if all are bound like this one. */
    int cpus = card->affinity.cpus * neighbours / rivals;
    if (card->cpu_quota > 0 && card->cpu_quota < (float)(cpus < neighbours ? cpus : neighbours))
        return CROWDING_QUOTA;
    return rivals > card->affinity.cpus ? CROWDING_CPUS : (enum crowding)card->crowding;
}

enum crowding cards_crowding(const struct card *cards, int size, int rank, int *scratch)
{
    size_t setting = settings_get()->crowded;
    if (setting != ANSWER_AUTO)
        return setting == ANSWER_YES ? CROWDING_CPUS : CROWDING_NONE;
    int neighbours = 0;
    for (int other = 0; other < size; other++)
        if (cards[other].machine == cards[rank].machine)
            scratch[neighbours++] = other;
    qsort_r(scratch, (size_t)neighbours, sizeof *scratch, by_affinity, (void *)cards);
    enum crowding worst = CROWDING_NONE;
    for (int first = 0, end = 0; first < neighbours; first = end) {
        while (end < neighbours && cards[scratch[end]].affinity.digest == cards[scratch[first]].affinity.digest)
            end++;
        for (int i = first; i < end; i++) {
            enum crowding crowding = crowding_of(&cards[scratch[i]], neighbours, end - first);
            worst = crowding > worst ? crowding : worst;
        }
    }
    crowding_so_far = (int)worst;
    return worst;
}

static int by_node_then_rank(const void *left, const void *right, void *cards)
{
    uint64_t a = ((const struct card *)cards)[*(const int *)left].node;
    uint64_t b = ((const struct card *)cards)[*(const int *)right].node;
    return a != b ? (a < b ? -1 : 1) : *(const int *)left - *(const int *)right;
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
