#include "cells.h"

#include "cli.h"
#include "lasting.h"
#include "lists.h"
#include "worker/board.h"
#include "worker/element.h"

#include <corale_lab.h>

const char *form_name(size_t form)
{
    static const char *const names[FORMS + 1] = {"blocking", "nonblocking", "persistent"};
    return names[form];
}

const char *corner_name(size_t corner)
{
    static const char *const names[CORNERS + 1] = {"plain",  "in-place", "strided",      "misaligned",
                                                   "uneven", "subteam",  "back-to-back", "late"};
    return names[corner];
}

static const char *collective_name(size_t index)
{
    return corale_collective_name((corale_collective)index);
}

static const char *type_name(size_t index)
{
    return corale_basic_name((corale_basic)index);
}

static const char *op_name(size_t index)
{
    return corale_op_name((corale_op_code)index);
}

const char *cell_series(const struct cell *cell)
{
    const char *name = collective_name(cell->collective);
    if (cell->basic != CORALE_BASIC_DOUBLE)
        name = text_append(name, " ", type_name(cell->basic));
    if (cell->op != CORALE_OP_SUM)
        name = text_append(name, " ", op_name(cell->op));
    if (cell->form != FORM_BLOCKING)
        name = text_append(name, " ", form_name(cell->form));
    return cell->corner == CORNER_PLAIN ? name : text_append(name, " ", corner_name(cell->corner));
}

const char *cell_title(const struct cell *cell)
{
    return cell->collective == CORALE_BARRIER ? cell_series(cell)
                                              : text("%s %s", cell_series(cell), size_text(cell->size));
}

static bool has_corner(const struct cell *cell)
{
    const struct traits *traits = cell_traits(cell);
    switch (cell->corner) {
    case CORNER_IN_PLACE:
        return traits->send != NO_BLOCK;
    case CORNER_STRIDED:
    case CORNER_MISALIGNED:
        return traits->recv != NO_BLOCK;
    case CORNER_UNEVEN:
        return traits->counted;
    default:
        return true;
    }
}

static bool has_op(const struct cell *cell)
{
    if (cell->op == CORALE_OP_USER)
        return element_size(cell->basic) == element_extent(cell->basic);
    return !cell_traits(cell)->reduces || corale_op_applies(cell->op, cell->basic);
}

/* Drops what the collective ignores. MPI reduces a derived type only with a user op. */
static struct cell normalised(struct cell cell)
{
    if (cell.collective == CORALE_BARRIER)
        cell.basic = CORALE_BASIC_DOUBLE;
    if (!cell_traits(&cell)->reduces)
        cell.op = CORALE_OP_SUM;
    else if (cell.corner == CORNER_STRIDED)
        cell.op = CORALE_OP_USER;
    return cell;
}

static bool is_listed(const struct cells *cells, const struct cell *cell)
{
    for (const struct cell *old = cells->at + cells->count;
         old != cells->at && (--old)->collective == cell->collective;)
        if (old->form == cell->form && old->corner == cell->corner && old->basic == cell->basic && old->op == cell->op)
            return true;
    return false;
}

static void add_series(struct cells *cells, struct cell cell, struct numbers sizes)
{
    cell = normalised(cell);
    if (!has_corner(&cell) || !has_op(&cell) || is_listed(cells, &cell))
        return;
    for (size_t i = 0; i < (cell.collective == CORALE_BARRIER ? 1 : sizes.count); i++) {
        cell.size = cell.collective == CORALE_BARRIER ? 0 : sizes.at[i];
        if (cells->count == MAX_CELLS)
            cli_refuse("these options make more than %d cells", MAX_CELLS);
        APPEND(*cells, cell);
    }
}

struct cells cells_choose(const struct cell_options *options)
{
    struct numbers collectives = list_choices("collectives", options->collectives, collective_name);
    struct numbers sizes = list_numbers("sizes", options->sizes, 0, MAX_SIZE);
    struct numbers forms = list_choices("forms", options->forms, form_name);
    struct numbers corners = list_choices("corners", options->corners, corner_name);
    struct numbers types = list_choices("types", options->types, type_name);
    struct numbers ops = list_choices("ops", options->ops, op_name);
    size_t operands = types.count * ops.count;
    struct cells cells = {0};
    for (const size_t *collective = collectives.at; collective < collectives.at + collectives.count; collective++)
        for (size_t i = 0; i < forms.count * corners.count * operands; i++) {
            size_t operand = i % operands;
            size_t corner = i / operands % corners.count;
            size_t form = i / operands / corners.count;
            struct cell cell = {(corale_collective)*collective, (enum form)forms.at[form],
                                (enum corner)corners.at[corner], (corale_basic)types.at[operand / ops.count],
                                (corale_op_code)ops.at[operand % ops.count]};
            int departures = (form > 0) + (corner > 0) + (operand > 0);
            if (options->one_by_one && (departures > 1 || (operand > 0 && !cell_traits(&cell)->reduces)))
                continue;
            if (!departures || !options->in_variety || options->in_variety >> *collective & 1)
                add_series(&cells, cell, sizes);
        }
    if (!cells.count)
        cli_refuse("nothing to time: no chosen collective has one of these --corners, or no op in --ops applies to "
                   "one of these --types");
    return cells;
}
