/* The component's state for one communicator. */
#pragma once

#include "hosts/ompi/version.h"
#include "netpath/comm.h"

typedef struct {
    mca_coll_base_module_t super;
    struct comm comm;
    /* The functions that corale's stand in front of. The communicator keeps their modules alive. */
    mca_coll_base_comm_coll_t host;
} corale_module_t;

mca_coll_base_module_t *module_create(void);

/* The world's module; NULL if it has none. */
corale_module_t *module_of_world(void);

/* Puts corale's entry points into a module, for each function that the host has too. */
void entries_install(corale_module_t *module);
/* Finds out, once, where Open MPI's public functions lie. */
void entries_prepare(void);

extern const struct wire wire_pml;
extern const struct type_reader hidden_type_reader;
size_t hidden_type_packed_size(MPI_Datatype handle);
