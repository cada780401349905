/* MPI's derived datatypes, rebuilt as corale types from the arguments of their constructors. */
#pragma once

#include "netpath/named.h"

/* A host's way to describe a type from its own records: it must for those that it made for itself, which have no
 * constructor arguments, and may where that is quicker. It leaves *type NULL for any other. */
typedef corale_status describe_hidden_type(MPI_Datatype handle, struct type_storage *storage, const corale_type **type);

/* The caller releases *type. A simple type that is new is built in `storage`, if that is given, without
 * allocating; anything else is kept with the MPI type, and built once. `hidden` may be NULL. */
corale_status derived_translate(MPI_Datatype handle, describe_hidden_type *hidden, struct type_storage *storage,
                                const corale_type **type);
