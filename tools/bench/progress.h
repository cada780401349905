/* A progress bar on standard error, drawn only if that is a terminal. */
#pragma once

void progress_show(double fraction, const char *label);
void progress_clear(void);
