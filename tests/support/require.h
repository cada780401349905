/* Checks for code that runs in a rank, where cmocka's cannot: a failed one ends the process. */
#pragma once

#include "support/activity.h"

#include <corale.h>

_Noreturn void give_up_at(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
void require_status_at(const char *file, int line, corale_status status, corale_status expected, const char *pattern);

#define GIVE_UP(...) give_up_at(__FILE__, __LINE__, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : GIVE_UP("not true: %s", #condition))
#define REQUIRE_OK(status) require_status_at(__FILE__, __LINE__, status, CORALE_OK, NULL)
/* The message must contain `pattern`, in which * stands for any text. */
#define REQUIRE_ERROR(status, expected, pattern) require_status_at(__FILE__, __LINE__, status, expected, pattern)

bool contains(const char *text, const char *pattern);

/* Zeroed, and never NULL. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
