/* One collective on one rank, with buffers whose every byte is checked afterwards: results, gaps, guards,
 * and the input. */
#pragma once

#include "support/arithmetic.h"

/* What all ranks agree on. */
struct question {
    corale_collective collective;
    int root;
    enum arithmetic_id arithmetic;
    size_t cells; /* in a vector or block; the most, where blocks are uneven */
    size_t group; /* if not 0, ranks may pick derived types, whose cells per element divide it; it divides `cells` */
    bool in_place;
    bool shared; /* ranks may pick shared buffers */
    uint64_t seed;
};

struct trial;

/* The buffers of a rank hold about `most_bytes` at most. */
struct question question_random(uint64_t *random, int size, size_t most_bytes);

struct trial *trial_create(const struct question *question, int rank, int size);
/* Writes new inputs. The call is the same each time. */
const corale_call *trial_load(struct trial *trial);
/* Then overwrites the buffers, which a slow peer would notice if it were still reading them. */
void trial_check(struct trial *trial, corale_status status);
/* After a failed call: nothing has changed but the blocks of `recv`. */
void trial_check_bounds(struct trial *trial);
void trial_free(struct trial *trial);

/* All of the above, as a blocking call. */
void trial_run(corale_team *team, const struct question *question);

/* Appears in the message of a failed trial. It must outlive them. */
void trials_label(const char *label);
