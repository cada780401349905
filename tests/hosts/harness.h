/* What the MPI test programs share. A failed check ends the whole job, since the other ranks would wait. */
#pragma once

#include "../support/activity.h"

#include <mpi.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

enum { KIB = 1024, MIB = 1024 * KIB };

extern int world_rank;
extern int world_size;

_Noreturn void fail(const char *file, int line, const char *condition);

void start_mpi(int thread_level);
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void sleep_ms(int milliseconds);

/* Checks one allreduce that depends on every rank and on `salt`. */
void check_sum(MPI_Comm comm, int salt);

/* Checks reductions with an op that takes all the ints for one record, as hypre's does. */
void check_whole_records(MPI_Comm comm);

/* ---- Seeded randomness ---- */

uint64_t mix(uint64_t a, uint64_t b);
/* From 0 to bound - 1. */
int draw(uint64_t *state, int bound);
void shuffle(uint64_t *state, int *order, int count); /* fills `order` with a permutation */

/* ---- Programs that are a list of scenarios ---- */

struct scenario {
    const char *name;
    void (*run)(void);
    bool on_request; /* runs only when named */
};

/* clang-format off */
#define SCENARIO(function) {#function, function, false}
#define ON_REQUEST(function) {#function, function, true}
/* clang-format on */

/* Runs the scenarios that the arguments name, or else the usual ones, between MPI_Init and MPI_Finalize. */
int run_scenarios(int argc, char **argv, const struct scenario *scenarios, size_t count, int thread_level);
