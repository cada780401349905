/* A team that spans nodes, made of the teams of those nodes. */
#pragma once

#include "core/form.h"
#include "netpath/comm.h"

/* Collective and blocking; all ranks get the same status. It takes over `node`, also when it fails. */
corale_status bridge_form(const struct comm *comm, const corale_host *host, const struct nodes *nodes,
                          corale_team *node, corale_team **team);
