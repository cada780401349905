/* corale bench: its options, and the order of its work. */
#include "cli.h"
#include "commands.h"
#include "html.h"
#include "lists.h"
#include "matrices.h"
#include "output.h"
#include "pages.h"
#include "plot.h"
#include "record.h"
#include "tables.h"

#include <corale_lab.h>

#include <string.h>

enum part { PART_TIMES, PART_MATRICES, PART_PAGES };
enum { MAX_ROUNDS = 100, MAX_SECONDS = 60, MAX_LATE_US = 1000000 };

static struct cell_options cells;
static struct setup_options setups = {.bindings = "compact", .buffers = "private"};
static const char *radix, *algorithm, *placement, *control_placement, **assignments;
static const char *parts, *csv, *json, *html;
static int compare, rounds = 3, late_us = 100;
static double seconds = 0.02;

/* clang-format off */
static const struct poptOption cell_table[] = {
    {"collectives", 'c', POPT_ARG_STRING, &cells.collectives, 0, "barrier, bcast, allreduce, ..., or all", "LIST"},
    {"sizes", 's', POPT_ARG_STRING, &cells.sizes, 0, "Bytes in one rank's block; 8..2M doubles from 8 to 2M", "LIST"},
    {"forms", 0, POPT_ARG_STRING, &cells.forms, 0, "blocking, nonblocking, persistent", "LIST"},
    {"types", 0, POPT_ARG_STRING, &cells.types, 0, "double, float, int32, bf16, double_int, ...", "LIST"},
    {"ops", 0, POPT_ARG_STRING, &cells.ops, 0, "sum, max, maxloc, user, ...", "LIST"},
    {"corners", 0, POPT_ARG_STRING, &cells.corners, 0,
     "plain, in-place, strided, misaligned, uneven, subteam, back-to-back, late", "LIST"},
    {"one-by-one", 0, POPT_ARG_NONE, &cells.one_by_one, 0,
     "Vary the form, the corner and the type with its op one at a time", NULL},
    POPT_TABLEEND,
};

static const struct poptOption setup_table[] = {
    {"ranks", 'n', POPT_ARG_STRING, &setups.ranks, 0, "Numbers of ranks (default: one per core)", "LIST"},
    {"routes", 0, POPT_ARG_STRING, &setups.routes, 0, "native, or with a launcher mpi, component, preload", "LIST"},
    {"binding", 0, POPT_ARG_STRING, &setups.bindings, 0, "compact, spread, none", "LIST"},
    {"buffers", 0, POPT_ARG_STRING, &setups.buffers, 0, "private, shared", "LIST"},
    {"algorithm", 0, POPT_ARG_STRING, &algorithm, 0, "Short for --set algorithm=LIST", "LIST"},
    {"radix", 0, POPT_ARG_STRING, &radix, 0, "Short for --set radix=LIST", "LIST"},
    {"placement", 0, POPT_ARG_STRING, &placement, 0, "Short for --set data_placement=LIST", "LIST"},
    {"control-placement", 0, POPT_ARG_STRING, &control_placement, 0, "Short for --set control_placement=LIST", "LIST"},
    {"set", 0, POPT_ARG_ARGV, &assignments, 0, "Sweep any setting; `default` is a value too", "NAME=LIST"},
    POPT_TABLEEND,
};

static const struct poptOption run_table[] = {
    {"compare", 0, POPT_ARG_NONE, &compare, 0,
     "The whole comparison with the launcher's MPI, written to corale-report.html and .json", NULL},
    {"measure", 0, POPT_ARG_STRING, &parts, 0, "times (the default), matrices, pages", "LIST"},
    {"rounds", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &rounds, 0, "Turns that each set-up gets", "N"},
    {"seconds", 't', POPT_ARG_DOUBLE | POPT_ARGFLAG_SHOW_DEFAULT, &seconds, 0, "For one cell in one round", "S"},
    {"late-us", 0, POPT_ARG_INT | POPT_ARGFLAG_SHOW_DEFAULT, &late_us, 0, "Delay in the `late` corner", "N"},
    {"csv", 0, POPT_ARG_STRING, &csv, 0, "Write CSV; - is standard output", "FILE"},
    {"json", 0, POPT_ARG_STRING, &json, 0, "Write JSON; - is standard output", "FILE"},
    {"html", 0, POPT_ARG_STRING, &html, 0, "Write a report with plots, which needs gnuplot", "FILE"},
    POPT_TABLEEND,
};

static const struct poptOption options[] = {
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)cell_table, 0, "What to time:", NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)setup_table, 0, "Where to time it:", NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)run_table, 0, "The run and its output:", NULL},
    POPT_TABLEEND,
};

static const struct usage usage = {
    "[LAUNCHER [ARGUMENT...]]",
    "Times collectives and checks their results. Alone, it starts its own ranks.\n"
    "Given an MPI launcher, it times that MPI with and without corale.\n"
    "A LIST is separated by commas, and each combination is run.",
    "corale bench --ranks 2 -c allreduce,bcast -s 256K..8M --buffers private,shared\n"
    "  corale bench --compare mpirun",
};
/* clang-format on */

static const char *part_name(size_t part)
{
    static const char *const names[] = {"times", "matrices", "pages", NULL};
    return names[part];
}

static void suggest(const char **option, const char *value)
{
    *option = *option ?: value;
}

/* Few enough to finish: every fourth power of two, and the whole node. */
static const char *rank_ladder(void)
{
    const char *list = NULL;
    for (int ranks = 2; ranks == 2 || 2 * ranks <= cores_usable(); ranks *= 4)
        list = text_append(list, ",", text("%d", ranks));
    return cores_usable() > 2 ? text("%s,%d", list, cores_usable()) : list;
}

static void suggest_comparison(const struct starter *starter)
{
    if (!starter->words)
        cli_refuse("--compare needs your MPI's launcher, as in: corale bench --compare mpirun");
    if (!setups.ranks && cores_are_confined())
        cli_warn("this process may use only %d of the machine's cores, and the comparison will too", cores_usable());
    suggest(&setups.routes, starter->has_component ? "all" : "mpi,preload,native");
    suggest(&setups.ranks, rank_ladder());
    suggest(&cells.collectives, "all");
    suggest(&cells.sizes, "8,512,4K,32K,256K,2M");
    suggest(&cells.forms, "all");
    suggest(&cells.corners, "all");
    suggest(&cells.types, "double,float,int32,double_complex,double_int");
    suggest(&cells.ops, "sum,max,maxloc,user");
    suggest(&parts, "all");
    suggest(&html, "corale-report.html");
    suggest(&json, "corale-report.json");
    cells.one_by_one = true;
    cells.in_variety = 1U << CORALE_BARRIER | 1U << CORALE_BCAST | 1U << CORALE_ALLREDUCE | 1U << CORALE_ALLTOALLV;
}

static void suggest_defaults(const struct starter *starter)
{
    suggest(&setups.routes, !starter->words ? "native" : starter->has_component ? "mpi,component" : "mpi,preload");
    suggest(&setups.ranks, text("%d", cores_usable()));
    suggest(&cells.collectives, "barrier,bcast,reduce,allreduce,gather,scatter,allgather,alltoall");
    suggest(&cells.sizes, "8,64,512,4K,32K,256K,2M");
    suggest(&cells.forms, "blocking");
    suggest(&cells.corners, "plain");
    suggest(&cells.types, "double");
    suggest(&cells.ops, "sum");
    suggest(&parts, "times");
}

static void gather_settings(void)
{
    const char *const shorthands[][2] = {{"algorithm", algorithm},
                                         {"radix", radix},
                                         {"data_placement", placement},
                                         {"control_placement", control_placement}};
    for (size_t i = 0; i < LENGTH_OF(shorthands); i++)
        if (shorthands[i][1])
            words_add(&setups.settings, text("%s=%s", shorthands[i][0], shorthands[i][1]));
    if (assignments)
        words_add_all(&setups.settings, assignments);
}

static void check_routes(const struct study *study)
{
    for (const struct setup *setup = study->setups.at; setup < study->setups.at + study->setups.count; setup++) {
        if (setup->route != VIA_NATIVE && !study->starter.words)
            cli_refuse("--routes: %s needs a launcher after the options, such as mpirun", via_name(setup->route));
        if (setup->route == VIA_COMPONENT && !study->starter.has_component)
            cli_refuse("--routes: the component fits only the Open MPI that it was built for; use preload");
    }
}

static struct study plan_study(const char **launcher_words)
{
    if (rounds < 1 || rounds > MAX_ROUNDS)
        cli_refuse("--rounds: expected 1 to %d", MAX_ROUNDS);
    if (!(seconds >= 0 && seconds <= MAX_SECONDS))
        cli_refuse("--seconds: expected 0 to %d", MAX_SECONDS);
    if (late_us < 1 || late_us > MAX_LATE_US)
        cli_refuse("--late-us: expected 1 to %d", MAX_LATE_US);
    struct study study = {
        .rounds = rounds, .cell_ns = seconds * 1e9, .late_ns = late_us * INT64_C(1000), .floors = true};
    if (*launcher_words)
        study.starter = starter_find(launcher_words);
    study.spares_long_exchanges = compare && !cells.sizes;
    if (compare)
        suggest_comparison(&study.starter);
    suggest_defaults(&study.starter);
    gather_settings();
    study.cells = cells_choose(&cells);
    study.setups = setups_choose(&setups);
    check_routes(&study);
    return study;
}

static bool is_stdout(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool uses_stdout(void)
{
    return is_stdout(csv) || is_stdout(json) || is_stdout(html);
}

static void check_outputs(void)
{
    if (is_stdout(csv) + is_stdout(json) + is_stdout(html) > 1)
        cli_refuse("only one of --csv, --json and --html can go to standard output");
    output_check("csv", csv);
    output_check("json", json);
    output_check("html", html);
    if (html)
        plot_check();
}

static void write_files(json_t *record, const struct study *study)
{
    if (json) {
        FILE *file = output_open(json);
        json_dumpf(record, file, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
        fputc('\n', file);
        output_close(file, json);
    }
    if (csv) {
        FILE *file = output_open(csv);
        tables_print_csv(file, record);
        output_close(file, csv);
    }
    if (html) {
        FILE *file = output_open(html);
        html_print(file, record, study);
        output_close(file, html);
    }
}

/* The whole node comes last, and a batch job's time may run out before. */
static void save_so_far(const struct study *study, void *record)
{
    json_t *so_far = json_deep_copy(record);
    record_study(so_far, study);
    write_files(so_far, study);
    json_decref(so_far);
}

static void write_outputs(json_t *record, const struct study *study)
{
    if (!uses_stdout())
        tables_print(stdout, record);
    write_files(record, study);
    fflush(stdout);
    if (html && !is_stdout(html))
        cli_warn("the report is in %s", html);
}

int bench_command(int argc, const char **argv)
{
    const char *command = text("corale %s", words_quoted(argv));
    const char **launcher = cli_parse(argc, argv, options, &usage);
    cli_check(corale_settings_check());
    struct study study = plan_study(launcher);
    struct numbers wanted = list_choices("measure", parts, part_name);
    check_outputs();
    json_t *record = study.saver = record_create(command);
    study.save = compare && !uses_stdout() ? save_so_far : NULL;
    for (size_t i = wanted.count; i-- > 0;) { /* the summary of the times comes last, where it is seen */
        if (wanted.at[i] == PART_MATRICES) {
            matrices_measure(record);
        } else if (wanted.at[i] == PART_PAGES) {
            study.troubled |= !pages_survey(record, study.setups);
        } else {
            study_run(&study);
            record_study(record, &study);
        }
    }
    write_outputs(record, &study);
    json_decref(record);
    return study.troubled;
}
