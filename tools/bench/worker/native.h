/* A rank that the command forked, on corale's own API. */
#pragma once

#include "board.h"

/* Forms the team of all the board's ranks, which lasts until the process ends. */
corale_team *native_join(const struct member *member);
/* Ends the rank unless `status` is CORALE_OK. */
void native_require(corale_status status);
