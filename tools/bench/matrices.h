#pragma once

#include <jansson.h>

/* Adds the tables `latency`, between every two cores, and `bandwidth`, from every NUMA node's memory to
 * every node's cores. */
void matrices_measure(json_t *record);
