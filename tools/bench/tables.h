/* A record's tables as text and as CSV. */
#pragma once

#include "text.h"

#include <jansson.h>
#include <stdio.h>

/* For a reader: the columns that differ between rows, and all figures. The rest goes into `caption`. */
struct words table_columns(json_t *table, const char **caption);
/* With the decimals that keep a column aligned. */
const char *table_entry(const json_t *value);
bool table_is_numeric(json_t *table, const char *column);

void tables_print(FILE *to, json_t *record);
void tables_print_csv(FILE *to, json_t *record);
