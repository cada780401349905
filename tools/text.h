/* Strings and lists of them. A command is short-lived, so they all last until exit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

char *text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
bool starts_with(const char *string, const char *prefix);
/* The rest of the line after the first `key` in `lines`, without leading blanks; NULL if there is no such key. */
char *text_after(const char *lines, const char *key);
/* `first` and `second`, with `separator` between them unless one is NULL or empty. */
const char *text_append(const char *first, const char *separator, const char *second);
char *text_upper(const char *string);
/* One word for a POSIX shell. */
const char *text_quoted(const char *word);

/* Starts as {0}. Once it holds a word, `at` ends with NULL. */
struct words {
    const char **at;
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const char *const *more);
bool words_hold(const struct words *words, const char *word);
/* A command line for a POSIX shell. */
const char *words_quoted(const char *const *words);
