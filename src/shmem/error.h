/* The message behind corale_error(). */
#pragma once

#include "shmem/base.h"

enum { ERROR_TEXT_BYTES = 376 };

/* Records this thread's message. The arguments may include corale_error() itself. */
void error_set(const char *format, ...) PRIVATE_API(error_set) __attribute__((cold, format(printf, 1, 2)));

/* Records the message and yields the status. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (corale_status)(status))
