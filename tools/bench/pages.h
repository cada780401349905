#pragma once

#include "setups.h"

#include <jansson.h>

/* Adds the table `pages`: for each native set-up, the NUMA nodes on which the kernel finds every rank's
 * control block, ring and shared buffer. Returns false, having said why, if a set-up could not run. */
bool pages_survey(json_t *record, struct setups setups);
