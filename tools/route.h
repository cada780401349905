/* How corale gets into a job: the plug-in for its MPI, and the variables that load it. */
#pragma once

#include "which_mpi.h"

#include <popt.h>
#include <stdbool.h>

enum route_kind { ROUTE_COMPONENT, ROUTE_PRELOAD, ROUTE_KINDS };
extern const char *const route_names[ROUTE_KINDS];

/* Entries to add to a variable that holds a list of paths. */
struct addition {
    const char *variable; /* NULL ends an array */
    const char *entries;
    bool in_front;
};

struct route {
    struct launcher launcher;
    struct mpi mpi;
    const char *obstacle; /* why corale cannot serve this MPI, with the remedy; then the rest is empty */
    enum route_kind kind;
    const char *plugin;
    struct addition additions[3];
};

/* --route and --mpi, which route_for obeys. */
extern const struct poptOption route_options[];

struct route route_for(const char *const *words);

/* `list` (or NULL) with the entries that it lacks. */
const char *addition_apply(const struct addition *addition, const char *list);
/* The same, for the variable's value in this process. */
const char *addition_value(const struct addition *addition);
