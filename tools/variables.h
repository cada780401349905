/* The CORALE_* variables in this process's environment. */
#pragma once

#include "text.h"

#include <corale_lab.h>

const char *variable_of(const corale_setting *setting);
/* The names of those that are set and are settings. */
struct words variables_set(void);
/* A complaint about the first that is no setting, so has no effect; NULL if there is none. */
const char *variables_misspelt(void);
