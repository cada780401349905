/* Compares like with like. A virtual CPU moves between near and far cores, which changes every time
 * severalfold, so a ratio only ever divides times that were taken at one line latency. */
#pragma once

#include "worker/board.h"

/* The timings of one cell in one set-up. */
struct series {
    struct timing *at;
    size_t count;
};

struct result {
    struct timing timing; /* the middle one of the rounds that count */
    int rounds;           /* that count; 0 if none was at the common latency */
    double ratio;         /* the first set-up's median over this one's; 0 if they cannot be compared */
};

/* Of one cell in `count` set-ups. Returns false if another round might let more of them be compared. */
bool match_series(const struct series *series, size_t count, struct result *results);
