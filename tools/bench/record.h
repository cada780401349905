/* The results as one JSON object, from which every output is made. A member that is an object holds facts
 * about the run. One that is an array is a table, whose rows are objects of numbers, strings and nulls. */
#pragma once

#include "study.h"

#include <jansson.h>

/* With the machine and the settings. */
json_t *record_create(const char *command);
/* Adds the method, the table of timings and their summary. */
void record_study(json_t *record, const struct study *study);

/* Appends a row, and takes it over. */
void record_row(json_t *record, const char *table, json_t *row);
/* The columns that tell a set-up. */
json_t *record_setup(const struct setup *setup);
json_t *record_string(const char *string);
/* Rounded to `decimals` places; null for 0, which stands for "not measured". */
json_t *record_number(double number, int decimals);

/* A cell of a table, or a fact, as text; empty for null. */
const char *record_text(const json_t *value);
