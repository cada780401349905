/* MPI's derived datatypes, rebuilt as corale types from the arguments of their constructors. */
#pragma once

#include "netpath/named.h"

/* The caller releases *type. A simple one is built in `storage`, if that is given, without allocating. */
corale_status rebuild_type(MPI_Datatype handle, struct type_storage *storage, const corale_type **type);
