/* Turns a race between algorithms into a tuning file. In the study, the first set-up of each team size runs
 * the built-in choice, and each other one forces an algorithm. Team sizes and cell sizes rise. */
#pragma once

#include "study.h"

#include <stdio.h>

/* Whether the collective has several algorithms, and a size that all ranks know. */
bool rules_can_choose(corale_collective collective);
/* Whether any two timings could be compared. */
bool rules_are_founded(const struct study *study);
void rules_print(FILE *to, const struct study *study);
