/* Carrying a route and the CORALE_* variables through a launcher, to the ranks on every node. */
#pragma once

#include "route.h"
#include "text.h"

struct launch {
    struct words exports; /* NAME=VALUE, for the launcher's environment */
    struct words command;
};

/* The user's command, with the options that its launcher needs. */
struct launch launch_command(const struct route *route, const char *const *words);
/* NAME=VALUE for each variable that does the same for a launcher whose options stay as they are. */
struct words launch_environment(const struct route *route);
/* As one line for a POSIX shell. */
const char *launch_quoted(const struct launch *launch);
