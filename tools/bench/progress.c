#include "progress.h"

#include <stdio.h>
#include <unistd.h>

void progress_show(double fraction, const char *label)
{
    static const char full[] = "########################";
    int width = (int)sizeof full - 1;
    fraction = fraction < 1 ? fraction : 1;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r[%-*.*s] %3.0f%% %.46s\033[K", width, (int)(fraction * width), full, 100 * fraction, label);
}

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
