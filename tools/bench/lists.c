#include "lists.h"

#include "cli.h"
#include "lasting.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char units[] = "KMG";

void numbers_add(struct numbers *numbers, size_t number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->at[i] == number)
            return;
    APPEND(*numbers, number);
}

struct words list_words(const char *option, const char *list)
{
    struct words words = {0};
    char *rest = text("%s", list);
    for (char *word; (word = strsep(&rest, ","));) {
        word += strspn(word, " ");
        for (size_t length = strlen(word); length && isspace((unsigned char)word[length - 1]);)
            word[--length] = '\0';
        if (*word)
            words_add(&words, word);
    }
    if (!words.count)
        cli_refuse("--%s: the list is empty", option);
    return words;
}

struct numbers list_choices(const char *option, const char *list, namer *name)
{
    struct words words = list_words(option, list);
    struct numbers chosen = {0};
    for (const char **word = words.at; *word; word++) {
        const char *known = "all";
        bool found = false;
        for (size_t i = 0; name(i); i++) {
            known = text_append(known, ", ", name(i));
            if (strcasecmp(*word, name(i)) == 0 || strcasecmp(*word, "all") == 0) {
                numbers_add(&chosen, i);
                found = true;
            }
        }
        if (!found)
            cli_refuse("--%s: '%s' is not one of %s", option, *word, known);
    }
    return chosen;
}

/* Returns the rest of the word, or NULL if it does not start with a number. */
static const char *read_number(const char *word, size_t *number)
{
    char *rest = NULL;
    errno = 0;
    *number = strtoull(word, &rest, 10);
    if (!isdigit((unsigned char)*word) || errno)
        return NULL;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (!unit)
        return rest;
    rest += strncasecmp(rest + 1, "iB", 2) == 0 ? 3 : toupper((unsigned char)rest[1]) == 'B' ? 2 : 1;
    return __builtin_mul_overflow(*number, (size_t)1 << (10 * (unit - units + 1)), number) ? NULL : rest;
}

struct numbers list_numbers(const char *option, const char *list, size_t least, size_t most)
{
    struct words words = list_words(option, list);
    struct numbers numbers = {0};
    for (const char **word = words.at; *word; word++) {
        size_t from = 0;
        const char *rest = read_number(*word, &from);
        size_t to = from;
        if (rest && starts_with(rest, ".."))
            rest = read_number(rest + 2, &to);
        if (!rest || *rest || from < least || to < from || to > most)
            cli_refuse("--%s: '%s' is not a number from %zu to %s, or a range FROM..TO of them", option, *word, least,
                       size_text(most));
        for (; from < to; from = from ? 2 * from : 1)
            numbers_add(&numbers, from);
        numbers_add(&numbers, to);
    }
    return numbers;
}

const char *size_text(size_t size)
{
    size_t unit = 0;
    for (; size && size % 1024 == 0 && units[unit]; unit++)
        size /= 1024;
    return text("%zu%.*s", size, unit > 0, units + (unit ? unit - 1 : 0));
}
