#include "record.h"

#include "cli.h"

#include <corale_lab.h>

#include <math.h>
#include <numa.h>
#include <sys/utsname.h>
#include <time.h>

enum { FORMAT_VERSION = 1 };

json_t *record_string(const char *string)
{
    return !string ? json_null() : json_string(string) ?: json_string("(not UTF-8)");
}

json_t *record_number(double number, int decimals)
{
    double scale = pow(10, decimals);
    return number == 0 ? json_null()
           : decimals  ? json_real(round(number * scale) / scale)
                       : json_integer(llround(number));
}

const char *record_text(const json_t *value)
{
    if (json_is_number(value))
        return text("%.15g", json_number_value(value));
    return json_string_value(value) ?: "";
}

void record_row(json_t *record, const char *table, json_t *row)
{
    if (!json_object_get(record, table))
        json_object_set_new(record, table, json_array());
    json_array_append_new(json_object_get(record, table), row);
}

static json_t *describe_machine(void)
{
    corale_machine machine;
    struct utsname system;
    cli_check(corale_machine_describe(&machine));
    uname(&system);
    return json_pack("{so si si si so ss so}", "name", record_string(machine.name), "cores", cores_count(), "cpus",
                     machine.cpus, "numa_nodes", numa_num_configured_nodes(), "cpu_quota",
                     record_number(machine.cpu_quota, 2), "kernels", machine.kernels, "linux",
                     record_string(system.release));
}

json_t *record_create(const char *command)
{
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    json_t *settings = json_object();
    const corale_setting *setting = NULL;
    for (int i = 0; (setting = corale_setting_at(i)); i++)
        json_object_set_new(settings, setting->name, record_string(corale_get(setting->name)));
    return json_pack("{ss si s{ss ss so} so so}", "format", "corale-bench", "version", FORMAT_VERSION, "run", "corale",
                     corale_version(), "date", date, "command", record_string(command), "machine", describe_machine(),
                     "settings", settings);
}

json_t *record_setup(const struct setup *setup)
{
    return json_pack("{si ss so ss ss so}", "ranks", setup->ranks, "binding", binding_name(setup->binding), "setup",
                     record_string(setup->label), "route", via_name(setup->route), "buffers",
                     buffers_name(setup->shared_buffers), "settings", record_string(setup_settings_text(setup)));
}

static const char *status_of(const struct result *result)
{
    static const char *const names[] = {
        [OUTCOME_PENDING] = "not run",     [OUTCOME_TIMED] = "ok",    [OUTCOME_UNSUPPORTED] = "unsupported",
        [OUTCOME_TOO_LARGE] = "too large", [OUTCOME_WRONG] = "WRONG", [OUTCOME_FAILED] = "FAILED",
    };
    return result->timing.outcome == OUTCOME_TIMED && !result->rounds ? "other distance"
                                                                      : names[result->timing.outcome];
}

static json_t *timing_row(const struct setup *setup, const struct cell *cell, const struct result *result)
{
    const struct timing *timing = &result->timing;
    bool batched = cores_are_crowded(setup->ranks) || cell->corner == CORNER_BACK_TO_BACK;
    json_t *row = record_setup(setup);
    json_object_update_new(row, json_pack("{ss ss ss ss ss sI}", "collective", corale_collective_name(cell->collective),
                                          "form", form_name(cell->form), "corner", corner_name(cell->corner), "type",
                                          cell->collective == CORALE_BARRIER ? "" : corale_basic_name(cell->basic),
                                          "op", cell_traits(cell)->reduces ? corale_op_name(cell->op) : "", "bytes",
                                          (json_int_t)cell_bytes(cell)));
    const struct {
        const char *name;
        double value;
        int decimals;
    } figures[] = {
        {"median_ns", timing->median_ns, 0},   {"p99_ns", timing->p99_ns, 0},   {"floor_ns", timing->floor_ns, 0},
        {"ratio", result->ratio, 2},           {"line_ns", timing->line_ns, 0}, {"local_gbps", timing->local_gbps, 2},
        {"cross_gbps", timing->cross_gbps, 2}, {"samples", timing->samples, 0}, {"rounds", result->rounds, 0},
    };
    for (size_t i = 0; i < LENGTH_OF(figures); i++)
        json_object_set_new(row, figures[i].name, record_number(figures[i].value, figures[i].decimals));
    json_object_update_new(row, json_pack("{ss ss ss}", "method", batched ? "batch" : "single", "algorithm",
                                          timing->algorithm, "status", status_of(result)));
    json_object_set_new(row, "private_floor_ns", record_number(timing->private_floor_ns, 0));
    return row;
}

static void summarise(json_t *record, const struct study *study, size_t baseline, size_t setup)
{
    double logs = 0;
    int compared = 0;
    int slower = 0;
    size_t worst = 0;
    for (size_t cell = 0; cell < study->cells.count; cell++) {
        double ratio = study_result(study, setup, cell)->ratio;
        if (ratio == 0)
            continue;
        if (!compared++ || ratio < study_result(study, setup, worst)->ratio)
            worst = cell;
        logs += log(ratio);
        slower += ratio < 1;
    }
    const struct setup *own = &study->setups.at[setup];
    if (compared)
        record_row(record, "summary",
                   json_pack("{si ss so so si so si so ss}", "ranks", own->ranks, "binding", binding_name(own->binding),
                             "setup", record_string(own->label), "against",
                             record_string(study->setups.at[baseline].label), "cells", compared, "mean_ratio",
                             record_number(exp(logs / compared), 2), "slower_cells", slower, "worst_ratio",
                             record_number(study_result(study, setup, worst)->ratio, 2), "worst_cell",
                             cell_title(&study->cells.at[worst])));
}

void record_study(json_t *record, const struct study *study)
{
    json_object_update_new(json_object_get(record, "run"),
                           json_pack("{so si sf sI}", "mpi", record_string(study->library), "rounds", study->rounds,
                                     "seconds_per_cell", study->cell_ns / 1e9, "late_ns", (json_int_t)study->late_ns));
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count)
        for (size_t cell = 0; cell < study->cells.count; cell++)
            for (size_t setup = first; setup < first + count; setup++)
                record_row(
                    record, "timings",
                    timing_row(&study->setups.at[setup], &study->cells.at[cell], study_result(study, setup, cell)));
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count)
        for (size_t setup = first + 1; setup < first + count; setup++)
            summarise(record, study, first, setup);
}
