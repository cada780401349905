/* The report's pictures: which figures go into each. */
#pragma once

#include "study.h"

#include <jansson.h>
#include <stdio.h>

/* A map of ratios for each set-up but the first of its ranks and binding. */
void figures_of_ratios(FILE *to, const struct study *study);
/* Time by size, at the last number of ranks. */
void figures_by_size(FILE *to, const struct study *study);
/* Time by ranks, for the first and the last size of each collective, in its first variant. */
void figures_by_ranks(FILE *to, const struct study *study);

void figures_of_latency(FILE *to, json_t *table);
void figures_of_bandwidth(FILE *to, json_t *table);
/* A map of ranks by nodes for each set-up and region, at the last number of ranks. */
void figures_of_pages(FILE *to, json_t *table);
