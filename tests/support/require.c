#include "support/require.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void give_up_at(const char *file, int line, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s\n  in: %s\n", file, line, text, activity());
    _exit(EXIT_FAILURE);
}

bool contains(const char *text, const char *pattern)
{
    char anywhere[512];
    snprintf(anywhere, sizeof anywhere, "*%s*", pattern);
    return fnmatch(anywhere, text, 0) == 0;
}

void require_status_at(const char *file, int line, corale_status status, corale_status expected, const char *pattern)
{
    if (status != expected)
        give_up_at(file, line, "status %d, not %d: %s", status, expected, status == CORALE_OK ? "" : corale_error());
    if (pattern && !contains(corale_error(), pattern))
        give_up_at(file, line, "the message \"%s\" lacks \"%s\"", corale_error(), pattern);
}

void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    REQUIRE(memory);
    return memory;
}
