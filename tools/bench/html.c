#include "html.h"

#include "figures.h"
#include "record.h"
#include "tables.h"

#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>corale bench</title>\n<style>\n"
    "body { font: 15px/1.45 sans-serif; color: #222; background: white; max-width: 1400px; margin: auto; "
    "padding: 1em 2em }\n"
    "p { max-width: 50em } h2 { margin-top: 1.6em; border-bottom: 1px solid #ccc }\n"
    "svg { max-width: 100%; height: auto; vertical-align: top } image { image-rendering: pixelated }\n"
    "table { border-collapse: collapse; margin: .5em 0; font-variant-numeric: tabular-nums }\n"
    "caption { text-align: left; color: #555 } summary { cursor: pointer } div { overflow-x: auto }\n"
    "th, td { padding: .1em .7em; text-align: left } .figure { text-align: right }\n"
    "tr:nth-child(even) { background: #f3f3f3 } .alarm { color: #b2182b; font-weight: bold }\n"
    "</style>\n<h1>corale bench</h1>\n";

static const char *escaped(const char *words)
{
    size_t plain = strcspn(words, "<>&\"'");
    const char *done = "";
    for (; words[plain]; words += plain + 1, plain = strcspn(words, "<>&\"'"))
        done = text("%s%.*s&#%d;", done, (int)plain, words, words[plain]);
    return *done ? text("%s%s", done, words) : words;
}

static const char *fact(json_t *record, const char *group, const char *name)
{
    return escaped(record_text(json_object_get(json_object_get(record, group), name)));
}

static void print_table(FILE *to, json_t *table)
{
    const char *caption = NULL;
    struct words columns = table_columns(table, &caption);
    fprintf(to, "<div><table><caption>%s</caption>\n<tr>", escaped(caption));
    for (size_t i = 0; i < columns.count; i++)
        fprintf(to, "<th%s>%s", table_is_numeric(table, columns.at[i]) ? " class=figure" : "", columns.at[i]);
    for (size_t row = 0; row < json_array_size(table); row++) {
        fputs("\n<tr>", to);
        for (size_t i = 0; i < columns.count; i++) {
            json_t *value = json_object_get(json_array_get(table, row), columns.at[i]);
            fprintf(to, "<td%s>%s", json_is_number(value) ? " class=figure" : "", escaped(table_entry(value)));
        }
    }
    fputs("\n</table></div>\n", to);
}

static void print_folded_table(FILE *to, json_t *table)
{
    fprintf(to, "<details><summary>All %zu rows</summary>\n", json_array_size(table));
    print_table(to, table);
    fputs("</details>\n", to);
}

static void print_facts(FILE *to, json_t *record, const char *group)
{
    json_t *facts = json_object_get(record, group);
    fprintf(to, "<h3>%s</h3>\n<table>\n", group);
    for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at))
        fprintf(to, "<tr><th>%s<td>%s\n", json_object_iter_key(at), fact(record, group, json_object_iter_key(at)));
    fputs("</table>\n", to);
}

static void print_times(FILE *to, json_t *record, const struct study *study)
{
    json_t *summary = json_object_get(record, "summary");
    if (summary) {
        fputs("<h2>Ratios</h2>\n<p>A ratio divides the first set-up's median by another's, so above 1 the other is "
              "faster. The mean is geometric. Only times taken at the same line latency are divided, and a cell "
              "without such a pair is blank.</p>\n",
              to);
        print_table(to, summary);
        figures_of_ratios(to, study);
    }
    fputs("<h2>Times</h2>\n<p>All ranks start a call together, and a sample lasts until the slowest leaves. Inputs are "
          "rewritten and results checked in every call. In back-to-back cells and crowded jobs, a sample is the mean "
          "of a batch, and includes that work. The floor is the time that rank 0 takes to copy, out of the cache of "
          "rank 1, as much as the busiest rank must receive.</p>\n",
          to);
    figures_by_size(to, study);
    figures_by_ranks(to, study);
    print_folded_table(to, json_object_get(record, "timings"));
}

void html_print(FILE *to, json_t *record, const struct study *study)
{
    json_t *pages = json_object_get(record, "pages");
    const char *mpi = fact(record, "run", "mpi");
    fputs(head, to);
    fprintf(to, "<p>corale %s%s%s on %s, %s.<br><code>%s</code></p>\n", fact(record, "run", "corale"),
            *mpi ? " and " : "", mpi, fact(record, "machine", "name"), fact(record, "run", "date"),
            fact(record, "run", "command"));
    if (study->troubled)
        fputs("<p class=alarm>A job failed or a result was wrong: see the status column under Times.</p>\n", to);
    if (study->results)
        print_times(to, record, study);
    if (json_object_get(record, "latency") || json_object_get(record, "bandwidth")) {
        fputs("<h2>Distances</h2>\n<p>Half the round trip of a flag between two cores, and how fast one core reads "
              "each NUMA node's memory.</p>\n",
              to);
        figures_of_latency(to, json_object_get(record, "latency"));
        figures_of_bandwidth(to, json_object_get(record, "bandwidth"));
    }
    if (pages) {
        fputs("<h2>Pages</h2>\n<p>Where the kernel finds each rank's control block, ring and shared buffer.</p>\n", to);
        figures_of_pages(to, pages);
        print_folded_table(to, pages);
    }
    fputs("<h2>Conditions</h2>\n", to);
    print_facts(to, record, "run");
    print_facts(to, record, "machine");
    print_facts(to, record, "settings");
    fputs("</html>\n", to);
}
