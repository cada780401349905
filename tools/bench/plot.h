/* Pictures, drawn by gnuplot as SVG elements for a page. NaN is a missing value. */
#pragma once

#include "text.h"

#include <stdio.h>

/* Fails unless gnuplot runs. */
void plot_check(void);

/* Both axes are logarithmic. */
struct curves {
    const char *title, *x_label;
    const double *x;
    struct words x_names;
    struct words names;
    const double *ns; /* by curve, then x */
    bool last_is_floor;
};

void plot_curves(FILE *to, const struct curves *curves);

struct heat_map {
    const char *title, *x_label, *y_label;
    struct words columns, rows;
    const double *values; /* by row, then column */
    bool ratios;          /* the colours then part at 1 */
    int decimals;
};

void plot_heat_map(FILE *to, const struct heat_map *map);
