#include "core/choice.h"

#include "core/settings.h"
#include "shmem/mailbox.h"

#include <corale_lab.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANY SIZE_MAX

extern const struct algorithm algorithm_bcast, algorithm_reduce_tree, algorithm_doubling, algorithm_gather_tree,
    algorithm_scatter_tree, algorithm_trays, algorithm_columns, algorithm_ripple, algorithm_grid, algorithm_spread,
    algorithm_butterfly;

const struct algorithm algorithm_default = {"default"};

/* docs/performance.md gives the counts and measurements behind the limits. */
/* clang-format off */
static const struct rule table[] = {
    /* collectives                                   ranks  bytes      algorithm               crowded only */
    {EVEN,                                           64,    896,       &algorithm_flat,         true},
    {EVEN,                                           4,     4096,      &algorithm_flat,         false},
    {EVEN,                                           8,     1024,      &algorithm_flat,         false},
    {EVEN & ~SCANS,                                  3,     16384,     &algorithm_flat,         false},
    {SCANS,                                          3,     8192,      &algorithm_flat,         false},
    {ONLY(CORALE_ALLREDUCE) | ONLY(CORALE_ALLTOALL), 2,     32768,     &algorithm_flat,         false},
    {ONLY(CORALE_REDUCE_SCATTER_BLOCK),              2,     65536,     &algorithm_flat,         false},
    {ONLY(CORALE_GATHER),                            3,     65536,     &algorithm_flat,         false},
    {ONLY(CORALE_BCAST),                             8,     ANY,       &algorithm_bcast,        false},
    {ONLY(CORALE_BCAST),                             ANY,   ANY,       &algorithm_bcast,        true},
    {ONLY(CORALE_BCAST),                             32,    524288,    &algorithm_bcast,        false},
    {ONLY(CORALE_BCAST),                             ANY,   131072,    &algorithm_bcast,        false},
    {ONLY(CORALE_BCAST),                             ANY,   ANY,       &algorithm_spread,       false},
    {ONLY(CORALE_BCAST),                             ANY,   ANY,       &algorithm_bcast,        false},
    {ONLY(CORALE_REDUCE),                            3,     ANY,       &algorithm_reduce_tree,  false},
    {REDUCE_SCATTERS,                                16,    ANY,       &algorithm_bundle,       true},
    {REDUCE_SCATTERS,                                8,     ANY,       &algorithm_bundle,       false},
    {ONLY(CORALE_BARRIER) | (REDUCTIONS & ~SCANS),   ANY,   8192,      &algorithm_reduce_tree,  true},
    {ONLY(CORALE_BARRIER) | ONLY(CORALE_ALLREDUCE),  ANY,   512,       &algorithm_butterfly,    false},
    {ONLY(CORALE_ALLREDUCE),                         16,    1024,      &algorithm_butterfly,    false},
    {ONLY(CORALE_REDUCE),                            16,    1024,      &algorithm_reduce_tree,  false},
    {ONLY(CORALE_REDUCE),                            ANY,   512,       &algorithm_reduce_tree,  false},
    {REDUCE_SCATTERS,                                ANY,   ANY,       &algorithm_columns,      false},
    {ONLY(CORALE_REDUCE) | ONLY(CORALE_ALLREDUCE) |
     REDUCE_SCATTERS,                                ANY,   ANY,       &algorithm_slices,       false},
    {SCANS,                                          2,     ANY,       &algorithm_doubling,     false},
    {SCANS,                                          64,    16384,     &algorithm_doubling,     false},
    {SCANS,                                          64,    ANY,       &algorithm_ripple,       false},
    {SCANS,                                          ANY,   24576,     &algorithm_doubling,     false},
    {SCANS,                                          ANY,   ANY,       &algorithm_ripple,       false},
    {SCANS,                                          ANY,   ANY,       &algorithm_doubling,     false},
    {ONLY(CORALE_ALLGATHER),                         64,    ANY,       &algorithm_collect,      true},
    {GATHERS | ALLGATHERS,                           8,     ANY,       &algorithm_collect,      false},
    {ONLY(CORALE_GATHER),                            ANY,   256,       &algorithm_gather_tree,  true},
    {ONLY(CORALE_GATHER),                            ANY,   32,        &algorithm_gather_tree,  false},
    {ONLY(CORALE_ALLGATHER),                         ANY,   32,        &algorithm_gather_tree,  true},
    {GATHERS | ALLGATHERS,                           ANY,   ANY,       &algorithm_collect,      true},
    {ONLY(CORALE_ALLGATHERV),                        16,    ANY,       &algorithm_collect,      false},
    {ONLY(CORALE_GATHER) | ALLGATHERS,               ANY,   LINED_UP_BLOCK, &algorithm_lineup,  false},
    {GATHERS | ALLGATHERS,                           ANY,   ANY,       &algorithm_collect,      false},
    {ONLY(CORALE_SCATTER),                           ANY,   32,        &algorithm_scatter_tree, false},
    {ONLY(CORALE_SCATTER),                           ANY,   1024,      &algorithm_flat,         false},
    {ONLY(CORALE_ALLTOALL),                          16,    4096,      &algorithm_flat,         false},
    {ONLY(CORALE_ALLTOALL),                          ANY,   4096,      &algorithm_flat,         true},
    {ONLY(CORALE_ALLTOALL),                          ANY,   64,        &algorithm_grid,         false},
    {ONLY(CORALE_ALLTOALL),                          ANY,   4096,      &algorithm_flat,         false},
    {SCATTERS,                                       4,     ANY,       &algorithm_scatter,      false},
    {ALLTOALLS,                                      4,     ANY,       &algorithm_deal,         false},
    {ONLY(CORALE_SCATTERV),                          ANY,   ANY,       &algorithm_trays,        false},
    {ALLTOALLS & UNEVEN,                             ANY,   ANY,       &algorithm_trays,        true},
    {SCATTERS,                                       8,     ANY,       &algorithm_scatter,      false},
    {ALLTOALLS,                                      8,     ANY,       &algorithm_deal,         false},
    {SCATTERS,                                       ANY,   32768,     &algorithm_trays,        false},
    {ALLTOALLS,                                      ANY,   8192,      &algorithm_trays,        false},
    {SCATTERS,                                       ANY,   ANY,       &algorithm_scatter,      false},
    {ALLTOALLS,                                      ANY,   ANY,       &algorithm_deal,         false},
};
/* clang-format on */

/* The distinct algorithms of the table that serve any of `collectives`, by index; NULL past the last. */
static const struct algorithm *algorithm_at(unsigned collectives, int index)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const struct algorithm *algorithm = table[i].algorithm;
        bool fresh = algorithm->collectives & collectives;
        for (size_t earlier = 0; fresh && earlier < i; earlier++)
            fresh = !(table[earlier].algorithm->collectives & collectives) ||
                    strcmp(table[earlier].algorithm->name, algorithm->name) != 0;
        if (fresh && index-- == 0)
            return algorithm;
    }
    return NULL;
}

static const struct algorithm *find(const char *name, unsigned collectives)
{
    for (size_t i = 0; name && i < COUNT_OF(table); i++)
        if ((table[i].algorithm->collectives & collectives) && strcasecmp(table[i].algorithm->name, name) == 0)
            return table[i].algorithm;
    return NULL;
}

const char *corale_algorithm_name(corale_collective collective, int index)
{
    const struct algorithm *algorithm =
        (size_t)collective < CORALE_COLLECTIVES ? algorithm_at(ONLY(collective), index) : NULL;
    return algorithm ? algorithm->name : NULL;
}

corale_status algorithm_named(const char *name, unsigned collectives, const struct algorithm **algorithm)
{
    if ((*algorithm = find(name, collectives)))
        return CORALE_OK;
    char known[128] = "";
    const struct algorithm *other = NULL;
    for (int i = 0; (other = algorithm_at(collectives, i)); i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), i ? "|%s" : "%s", other->name);
    return FAIL(CORALE_ERR_SETTING, "algorithm '%.40s' is not one of %s", name, known);
}

uint64_t rules_digest(struct rules rules)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < rules.count; i++) {
        const struct rule *rule = &rules.at[i];
        size_t numbers[] = {rule->collectives, rule->max_ranks, rule->max_bytes};
        hash = hash_bytes(hash, numbers, sizeof numbers);
        hash = hash_bytes(hash, rule->algorithm->name, strlen(rule->algorithm->name));
    }
    return hash;
}

struct listing {
    size_t ranks;
    bool crowded;
    struct option *options;            /* NULL while only counting */
    uint16_t next[CORALE_COLLECTIVES]; /* where each collective's next option goes */
    uint16_t built_in[CORALE_COLLECTIVES];
};

static void list_rules(struct listing *listing, const struct rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = &rules[i];
        bool applies = listing->ranks <= rule->max_ranks && (listing->crowded || !rule->crowded_only);
        for (unsigned left = applies ? rule->collectives : 0; left; left &= left - 1) {
            uint16_t place = listing->next[__builtin_ctz(left)]++;
            if (listing->options)
                listing->options[place] = (struct option){rule->max_bytes, rule->algorithm};
        }
    }
}

static void list_options(struct listing *listing)
{
    const struct settings *settings = settings_get();
    for (corale_collective collective = 0; settings->algorithm && collective < CORALE_COLLECTIVES; collective++) {
        struct rule forced = {ONLY(collective), ANY, ANY, find(settings->algorithm, ONLY(collective)), false};
        list_rules(listing, &forced, forced.algorithm != NULL);
    }
    list_rules(listing, settings->tuning.rules.at, settings->tuning.rules.count);
    memcpy(listing->built_in, listing->next, sizeof listing->built_in);
    list_rules(listing, table, COUNT_OF(table));
}

struct choices *choices_create(int ranks, bool crowded)
{
    struct listing listing = {(size_t)ranks, crowded};
    uint16_t count = 0;
    list_options(&listing);
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        uint16_t first = count;
        count += listing.next[collective];
        listing.next[collective] = first;
    }
    struct choices *choices = malloc(sizeof *choices + count * sizeof *choices->options);
    if (!choices)
        return NULL;
    memcpy(choices->first, listing.next, sizeof choices->first);
    listing.options = choices->options;
    list_options(&listing);
    memcpy(choices->built_in, listing.built_in, sizeof choices->built_in);
    return choices;
}

static size_t brief_below(corale_collective collective, size_t most, size_t ranks, size_t room)
{
    if (is_one_of(collective, EVEN))
        return min_size(most, flat_most_bytes(collective, ranks, room)) + 1;
    if (collective == CORALE_REDUCE_SCATTER)
        return min_size(min_size(most, SHORT_BLOCK), room / 2 / (ranks - 1)) + 1;
    /* An uneven call must ask for the ring. An alltoallv gives all before it takes, and needs a slot for each rank. */
    if (room == INLINE_BYTES || (collective == CORALE_ALLTOALLV && ranks > SLOTS))
        return 0;
    return min_size(SHORT_BLOCK, room / 2) + 1;
}

/* The size up to which the options from `first` on all give the collective's brief algorithm. */
static size_t briefly_up_to(const struct choices *choices, corale_collective collective, uint16_t first)
{
    size_t most = 0;
    for (const struct option *option = &choices->options[first]; most < ANY; option++) {
        size_t reach = option->algorithm == brief_algorithm(collective) ? ANY
                       : option->algorithm == &algorithm_default
                           ? briefly_up_to(choices, collective, choices->built_in[collective])
                           : 0;
        most = max_size(most, min_size(reach, option->max_bytes));
        if (reach == 0 || reach < option->max_bytes)
            break;
    }
    return most;
}

void choices_brief_below(const struct choices *choices, int ranks, size_t room, uint32_t below[CORALE_COLLECTIVES])
{
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++) {
        size_t most = ranks > 1 ? briefly_up_to(choices, collective, choices->first[collective]) : 0;
        below[collective] = most ? (uint32_t)brief_below(collective, most, (size_t)ranks, room) : 0;
    }
}
