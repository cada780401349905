/* One collective call, with buffers, datatypes and data drawn from a seed, checked against plain arithmetic.
 * Every byte of both buffers is checked, the gaps too. */
#pragma once

#include "issue.h"

enum unit { UNIT_INT32, UNIT_INT64, UNIT_BYTE, UNIT_SHORT_INT, UNITS };
/* The built-in ops take the two integer units. */
enum op { OP_SUM, OP_PROD, OP_MIN, OP_MAX, OP_BXOR, OP_COMMUTATIVE, OP_ORDERED, OPS };

/* The same on all ranks. */
struct plan {
    uint64_t seed;
    enum collective collective;
    enum form form;
    int root;
    bool in_place; /* where the collective has such a form */
    enum op op;
    enum unit unit;
    bool derived; /* each rank draws its own types; in a reduction all draw the same, and only for a user op */
    int granule;  /* units; each type holds a divisor of it */
    int granules; /* in a block; in an uneven block, at most */
};

/* A plan whose blocks hold up to about `largest` bytes. */
struct plan plan_draw(uint64_t seed, int size, enum form form, int largest);

struct trial;

/* Makes the call, or starts it. */
struct trial *trial_start(const struct plan *plan, MPI_Comm comm);
/* Waits, checks and frees. A persistent request first runs once more, on other data. */
void trial_finish(struct trial *trial);

static inline void trial_run(const struct plan *plan, MPI_Comm comm)
{
    trial_finish(trial_start(plan, comm));
}

/* Every collective, blocking, once small and once large, on plain types. */
void trials_run_each(MPI_Comm comm);
