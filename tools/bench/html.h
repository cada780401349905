#pragma once

#include "study.h"

#include <jansson.h>
#include <stdio.h>

/* One page that needs no other file. */
void html_print(FILE *to, json_t *record, const struct study *study);
