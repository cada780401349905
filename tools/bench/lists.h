/* Option values that are lists, separated by commas. A bad item is refused, with the option's name. */
#pragma once

#include "text.h"

struct numbers {
    size_t *at;
    size_t count;
};

/* The name of each choice, by index; NULL past the last. */
typedef const char *namer(size_t index);

struct words list_words(const char *option, const char *list);
/* Indexes of the choices. `all` stands for every one. */
struct numbers list_choices(const char *option, const char *list, namer *name);
/* A number may end in K, M or G. FROM..TO doubles from one to the other. */
struct numbers list_numbers(const char *option, const char *list, size_t least, size_t most);

/* A number that is there already is left out. */
void numbers_add(struct numbers *numbers, size_t number);
/* 4096 is "4K". */
const char *size_text(size_t size);
