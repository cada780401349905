#include "activity.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char text[512];

void doing(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
}

const char *activity(void)
{
    return text;
}
