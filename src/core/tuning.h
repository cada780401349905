/* Reads a tuning file. docs/settings.md defines the format. */
#pragma once

#include "core/choice.h"

/* The caller frees rules->at. */
corale_status tuning_read(const char *path, struct rules *rules);
