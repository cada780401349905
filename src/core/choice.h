/* Which algorithm serves a call. The choice rests only on what every rank knows. */
#pragma once

#include "core/collectives.h"

struct call;

/* No stream cuts up a block of this size, if it fits a parcel. */
enum { SHORT_BLOCK = 16 * KIB };

/* The longest that `lineup` is for. The table cannot see those of an allgatherv. */
enum { LINED_UP_BLOCK = 4 * KIB };

struct shape {
    corale_collective collective;
    size_t bytes;   /* see struct call */
    size_t element; /* of a reduction */
    size_t chunk;   /* the largest post */
    size_t ranks;
    bool queued; /* non-blocking or persistent */
};

struct algorithm {
    const char *name;
    unsigned collectives;
    /* Does what it can without waiting. True once this rank's part is done. */
    bool (*step)(struct call *call);
    bool (*fits)(const struct shape *shape); /* NULL: always */
};

/* The first rule that matches, and whose algorithm fits, wins. */
struct rule {
    unsigned collectives;
    size_t max_ranks;
    size_t max_bytes;
    const struct algorithm *algorithm;
    bool crowded_only;
};

struct rules {
    struct rule *at;
    size_t count;
};

uint64_t rules_digest(struct rules rules);

corale_status algorithm_named(const char *name, unsigned collectives, const struct algorithm **algorithm);

/* The rules that apply to one team, by collective. Each collective's last option takes everything. */
struct choices {
    uint16_t first[CORALE_COLLECTIVES];
    uint16_t built_in[CORALE_COLLECTIVES]; /* the first that is from the table */
    struct option {
        size_t max_bytes;
        const struct algorithm *algorithm;
    } options[];
};

/* From the `algorithm` setting, the tuning file and the built-in table. Free it with free(). */
struct choices *choices_create(int ranks, bool crowded);

/* In a tuning file, it passes the call on to the built-in table. */
extern const struct algorithm algorithm_default;

/* These are chosen by the nature of a call, not by the table. */
extern const struct algorithm algorithm_alone, algorithm_announce, algorithm_relay;
/* And this one by `columns`, for blocks that do not suit it. `lineup` hands over to `collect` likewise. */
extern const struct algorithm algorithm_slices;
/* This one needs a ring for shorter blocks than the others do. */
extern const struct algorithm algorithm_lineup;

/* What the brief calls of each collective run: see brief.h. */
#define FOR_EACH_BRIEF_ALGORITHM(X)                                                                                    \
    X(flat, EVEN)                                                                                                      \
    X(bundle, ONLY(CORALE_REDUCE_SCATTER))                                                                             \
    X(collect, ONLY(CORALE_GATHERV) | ONLY(CORALE_ALLGATHERV))                                                         \
    X(scatter, ONLY(CORALE_SCATTERV))                                                                                  \
    X(deal, ONLY(CORALE_ALLTOALLV))

#define DECLARE_ALGORITHM(name, collectives) extern const struct algorithm algorithm_##name;
FOR_EACH_BRIEF_ALGORITHM(DECLARE_ALGORITHM)

/* NULL if it has none. */
INLINE const struct algorithm *brief_algorithm(corale_collective collective)
{
#define ALGORITHM_IF(name, collectives) is_one_of(collective, collectives) ? &algorithm_##name:
    return FOR_EACH_BRIEF_ALGORITHM(ALGORITHM_IF) NULL;
}

/* These are flat in segments where they must be, so that how large a ring a lane got never changes the order
 * of their operands. */
enum { FLAT_IN_SEGMENTS = REDUCTIONS & ~REDUCE_SCATTERS };

/* The largest call of an even collective whose flat post, or result, fits in `room`. */
INLINE size_t flat_most_bytes(corale_collective collective, size_t ranks, size_t room)
{
    size_t block = is_one_of(collective, DEALT) ? room / (ranks - 1) : room;
    return collective == CORALE_REDUCE_SCATTER_BLOCK ? block * ranks : block;
}

/* For each collective: calls smaller than this get its brief algorithm, and posts of `room` hold each transfer whole.
 * An uneven call is as large as this rank's largest block. */
void choices_brief_below(const struct choices *choices, int ranks, size_t room, uint32_t below[CORALE_COLLECTIVES]);

INLINE const struct algorithm *first_fitting(const struct option *option, const struct shape *shape)
{
    while (shape->bytes > option->max_bytes || (option->algorithm->fits && !option->algorithm->fits(shape)))
        option++;
    return option->algorithm;
}

INLINE const struct algorithm *choose(const struct choices *choices, const struct shape *shape)
{
    if (UNLIKELY(shape->element > shape->chunk))
        return &algorithm_relay;
    const struct algorithm *algorithm = first_fitting(&choices->options[choices->first[shape->collective]], shape);
    if (UNLIKELY(algorithm == &algorithm_default))
        algorithm = first_fitting(&choices->options[choices->built_in[shape->collective]], shape);
    return algorithm;
}
