/* What a test is doing, for the message of a failed check. */
#pragma once

/* Both are per thread. */
void doing(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *activity(void);
