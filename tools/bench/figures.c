#include "figures.h"

#include "lasting.h"
#include "lists.h"
#include "plot.h"
#include "record.h"

#include <math.h>
#include <string.h>

static double *missing_values(size_t count)
{
    double *values = lasting(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

/* Adds the name if it is new. */
static size_t index_of(struct words *names, const char *name)
{
    for (size_t i = names->count; i-- > 0;)
        if (strcmp(names->at[i], name) == 0)
            return i;
    words_add(names, name);
    return names->count - 1;
}

struct spot {
    size_t row, column;
    double value;
};

/* A heat map whose rows and columns appear as its values come. */
struct grid {
    struct heat_map map;
    struct spot *at;
    size_t count;
};

static void grid_put(struct grid *grid, const char *row, const char *column, double value)
{
    APPEND(*grid, (struct spot){index_of(&grid->map.rows, row), index_of(&grid->map.columns, column), value});
}

static void grid_plot(FILE *to, struct grid *grid)
{
    double *values = missing_values(grid->map.rows.count * grid->map.columns.count);
    for (size_t i = 0; i < grid->count; i++)
        values[grid->at[i].row * grid->map.columns.count + grid->at[i].column] = grid->at[i].value;
    grid->map.values = values;
    if (grid->count)
        plot_heat_map(to, &grid->map);
}

void figures_of_ratios(FILE *to, const struct study *study)
{
    const struct setup *setups = study->setups.at;
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count)
        for (size_t setup = first + 1; setup < first + count; setup++) {
            const char *title =
                text("%s against %s: %s", setups[setup].label, setups[first].label, setup_seating_text(&setups[first]));
            struct grid grid = {{title, "bytes", "", .ratios = true, .decimals = 2}};
            for (size_t i = 0; i < study->cells.count; i++) {
                const struct cell *cell = &study->cells.at[i];
                double ratio = study_result(study, setup, i)->ratio;
                index_of(&grid.map.columns, size_text(cell->size));
                if (ratio > 0)
                    grid_put(&grid, cell_series(cell), size_text(cell->size), ratio);
            }
            grid_plot(to, &grid);
        }
}

/* Cells that differ in size alone are neighbours. */
static size_t series_length(const struct cells *cells, size_t first)
{
    size_t end = first;
    while (end < cells->count && strcmp(cell_series(&cells->at[end]), cell_series(&cells->at[first])) == 0)
        end++;
    return end - first;
}

static double plotted(const struct result *result, double ns)
{
    return result->rounds && ns > 0 ? ns : NAN;
}

static void plot_if_any(FILE *to, const struct curves *curves)
{
    bool known = false;
    for (size_t i = 0; i < curves->names.count * curves->x_names.count; i++)
        known |= !isnan(curves->ns[i]);
    if (known && curves->x_names.count > 1)
        plot_curves(to, curves);
}

static void plot_series(FILE *to, const struct study *study, size_t first_setup, size_t first_cell, size_t sizes)
{
    size_t setups = setups_alike(study->setups, first_setup);
    const struct setup *setup = &study->setups.at[first_setup];
    const struct cell *cell = &study->cells.at[first_cell];
    double *x = missing_values(sizes);
    double *ns = missing_values((setups + 1) * sizes);
    struct curves curves = {cell_series(cell), text("bytes (%s)", setup_seating_text(setup)), x, .ns = ns,
                            .last_is_floor = setup->ranks > 1 && !cores_are_crowded(setup->ranks)};
    for (size_t i = 0; i < sizes; i++) {
        x[i] = cell[i].size ? (double)cell[i].size : 0.5;
        words_add(&curves.x_names, size_text(cell[i].size));
    }
    for (size_t i = 0; i < setups * sizes; i++) {
        const struct result *result = study_result(study, first_setup + i / sizes, first_cell + i % sizes);
        double *floor = &ns[setups * sizes + i % sizes];
        ns[i] = plotted(result, result->timing.median_ns);
        *floor = fmin(*floor, plotted(result, result->timing.floor_ns));
    }
    for (size_t i = 0; i < setups + curves.last_is_floor; i++)
        words_add(&curves.names, i < setups ? setup[i].label : "floor");
    plot_if_any(to, &curves);
}

/* For the last number of ranks that has run. */
void figures_by_size(FILE *to, const struct study *study)
{
    size_t last = study->setups.count - 1;
    while (last > 0 && study_result(study, last, 0)->timing.outcome == OUTCOME_PENDING)
        last--;
    int ranks = study->setups.at[last].ranks;
    for (size_t setup = 0, setups = 0; (setups = setups_alike(study->setups, setup)); setup += setups)
        for (size_t cell = 0, sizes = 0; (sizes = series_length(&study->cells, cell)); cell += sizes)
            if (study->setups.at[setup].ranks == ranks)
                plot_series(to, study, setup, cell, sizes);
}

/* Crowded jobs are left out: their times say nothing about more cores. */
static void plot_scaling(FILE *to, const struct study *study, size_t cell)
{
    size_t count = study->setups.count;
    size_t *curve = lasting(count, sizeof *curve);
    size_t *point = lasting(count, sizeof *point);
    double *x = missing_values(count);
    struct curves curves = {cell_title(&study->cells.at[cell]), "ranks", x};
    for (size_t i = 0; i < count; i++) {
        const struct setup *setup = &study->setups.at[i];
        if (cores_are_crowded(setup->ranks))
            continue;
        curve[i] = index_of(&curves.names, text("%s, %s", setup->label, binding_name(setup->binding)));
        point[i] = index_of(&curves.x_names, text("%d", setup->ranks));
        x[point[i]] = setup->ranks;
    }
    double *ns = missing_values(curves.names.count * curves.x_names.count);
    for (size_t i = 0; i < count; i++) {
        const struct result *result = study_result(study, i, cell);
        if (!cores_are_crowded(study->setups.at[i].ranks))
            ns[curve[i] * curves.x_names.count + point[i]] = plotted(result, result->timing.median_ns);
    }
    curves.ns = ns;
    plot_if_any(to, &curves);
}

void figures_by_ranks(FILE *to, const struct study *study)
{
    for (size_t first = 0, sizes = 0; (sizes = series_length(&study->cells, first)); first += sizes) {
        if (first && study->cells.at[first].collective == study->cells.at[first - 1].collective)
            continue;
        plot_scaling(to, study, first);
        if (sizes > 1)
            plot_scaling(to, study, first + sizes - 1);
    }
}

static const char *field(json_t *row, const char *column)
{
    return record_text(json_object_get(row, column));
}

static void fill_matrix(struct grid *grid, json_t *table, const char *down, const char *across, const char *figure)
{
    for (size_t i = 0; i < json_array_size(table); i++) {
        json_t *row = json_array_get(table, i);
        grid_put(grid, field(row, down), field(row, across), json_number_value(json_object_get(row, figure)));
    }
}

void figures_of_latency(FILE *to, json_t *table)
{
    struct grid grid = {{"line latency in ns", "core", "core"}};
    index_of(&grid.map.columns, "0"); /* the first row has no entry for it */
    fill_matrix(&grid, table, "from_core", "to_core", "line_ns");
    grid_plot(to, &grid);
}

void figures_of_bandwidth(FILE *to, json_t *table)
{
    struct grid grid = {{"read by one core, in GB/s", "node of the memory", "node of the core", .decimals = 1}};
    fill_matrix(&grid, table, "cpu_node", "memory_node", "read_gbps");
    grid_plot(to, &grid);
}

/* One row of the map for each node, since there are far fewer nodes than ranks. */
static void plot_region(FILE *to, json_t *table, size_t first, size_t ranks, size_t regions)
{
    json_t *row = json_array_get(table, first);
    struct grid grid = {{text("%s: %s", field(row, "region"), field(row, "setup")),
                         text("rank (%s)", field(row, "binding")), "pages on"}};
    for (size_t rank = 0; rank < ranks; rank++) {
        row = json_array_get(table, first + rank * regions);
        json_t *pages = NULL;
        for (int node = 0; (pages = json_object_get(row, text("node%d", node))); node++)
            grid_put(&grid, text("node %d", node), field(row, "rank"), json_number_value(pages));
    }
    grid_plot(to, &grid);
}

void figures_of_pages(FILE *to, json_t *table)
{
    size_t rows = json_array_size(table);
    size_t regions = 1;
    while (regions < rows &&
           strcmp(field(json_array_get(table, regions), "region"), field(json_array_get(table, 0), "region")) != 0)
        regions++;
    json_t *last = json_object_get(json_array_get(table, rows - 1), "ranks");
    for (size_t i = 0; i < rows; i++) {
        json_t *row = json_array_get(table, i);
        if (json_equal(json_object_get(row, "ranks"), last) && json_integer_value(json_object_get(row, "rank")) == 0)
            plot_region(to, table, i, (size_t)json_integer_value(last), regions);
    }
}
