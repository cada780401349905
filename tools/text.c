#include "text.h"

#include <ctype.h>
#include <obstack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* An obstack exits with a message when memory runs out. */
static struct obstack *store(void)
{
    static struct obstack all;
    if (!all.chunk)
        obstack_init(&all);
    return &all;
}

char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    obstack_vprintf(store(), format, arguments);
    va_end(arguments);
    obstack_1grow(store(), '\0');
    return obstack_finish(store());
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

char *text_after(const char *lines, const char *key)
{
    const char *rest = strstr(lines, key);
    if (!rest)
        return NULL;
    rest += strlen(key);
    rest += strspn(rest, " \t");
    return text("%.*s", (int)strcspn(rest, "\n"), rest);
}

const char *text_append(const char *first, const char *separator, const char *second)
{
    bool both = first && *first && second && *second;
    return text("%s%s%s", first ?: "", both ? separator : "", second ?: "");
}

char *text_upper(const char *string)
{
    char *upper = text("%s", string);
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return upper;
}

const char *text_quoted(const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@";
    if (*word && !word[strspn(word, plain)])
        return word;
    const char *quoted = "'";
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
        quoted = text("%s%.*s'\\''", quoted, (int)(quote - word), word);
    return text("%s%s'", quoted, word);
}

void words_add(struct words *words, const char *word)
{
    bool full = (words->count & (words->count - 1)) == 0; /* room doubles at each power of two */
    if (full) {
        const char **larger = obstack_alloc(store(), (int)((2 * words->count + 2) * sizeof *larger));
        for (size_t i = 0; i < words->count; i++)
            larger[i] = words->at[i];
        words->at = larger;
    }
    words->at[words->count++] = word;
    words->at[words->count] = NULL;
}

void words_add_all(struct words *words, const char *const *more)
{
    while (more && *more)
        words_add(words, *more++);
}

bool words_hold(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->at[i], word) == 0)
            return true;
    return false;
}

const char *words_quoted(const char *const *words)
{
    const char *line = "";
    while (*words)
        line = text_append(line, " ", text_quoted(*words++));
    return line;
}
