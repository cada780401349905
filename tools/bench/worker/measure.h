#pragma once

#include "board.h"

/* Times every cell on the board. All ranks call it. */
void measure_cells(struct member *member);
