/* Random calls under random schedules on the simulated node, checked for races, deadlock and results. */
#pragma once

#include <stdint.h>

void scenes_explore(uint64_t first_seed, uint64_t seeds);
