/* Arrays that last until exit, as the command's strings do. Running out of memory ends the command. */
#pragma once

#include <stddef.h>

/* Zeroed. */
void *lasting(size_t count, size_t size) __attribute__((returns_nonnull));
/* Returns an array with the same `count` items and room for one more. */
void *lasting_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* For a struct of `at` and `count` that starts as {0}. */
#define APPEND(list, ...)                                                                                              \
    ((list).at = lasting_grow((list).at, (list).count, sizeof *(list).at), (list).at[(list).count++] = (__VA_ARGS__))
