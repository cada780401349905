/* Finds accesses to shared memory that C11's happens-before does not order, with vector clocks. A race ends
 * the process. */
#pragma once

#include "protocol/machine.h"

enum { MOST_CHECKED_RANKS = 20 };

const struct observer *races_begin(int size);
