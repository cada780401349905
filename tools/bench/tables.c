#include "tables.h"

#include "lasting.h"
#include "record.h"

#include <string.h>

static json_t *entry(json_t *table, size_t row, const char *column)
{
    return json_object_get(json_array_get(table, row), column);
}

bool table_is_numeric(json_t *table, const char *column)
{
    for (size_t row = 0; row < json_array_size(table); row++)
        if (json_is_number(entry(table, row, column)))
            return true;
    return false;
}

static bool is_constant(json_t *table, const char *column)
{
    for (size_t row = 1; row < json_array_size(table); row++)
        if (!json_equal(entry(table, 0, column), entry(table, row, column)))
            return false;
    return true;
}

static bool is_among(const char *word, const char *const *words)
{
    while (words && *words && strcmp(*words, word) != 0)
        words++;
    return words && *words;
}

struct words table_columns(json_t *table, const char **caption)
{
    static const char *const in_setup[] = {"route", "buffers", "settings", NULL};
    static const char *const details[] = {"samples", "rounds", NULL};
    struct words columns = {0};
    const char *column = NULL;
    json_t *value = NULL;
    *caption = "";
    json_object_foreach(json_array_get(table, 0), column, value)
    {
        bool constant = is_constant(table, column);
        if (is_among(column, details) || (constant ? !*record_text(value) : is_among(column, in_setup)))
            continue;
        if (constant && json_is_string(value))
            *caption = text_append(*caption, ", ", text("%s: %s", column, record_text(value)));
        else
            words_add(&columns, column);
    }
    return columns;
}

const char *table_entry(const json_t *value)
{
    return json_is_real(value) ? text("%.2f", json_real_value(value)) : record_text(value);
}

static void print_table(FILE *to, const char *name, json_t *table)
{
    const char *caption = NULL;
    struct words columns = table_columns(table, &caption);
    int *widths = lasting(columns.count, sizeof *widths); /* negative: flush left */
    for (size_t i = 0; i < columns.count; i++) {
        size_t width = strlen(columns.at[i]);
        for (size_t row = 0; row < json_array_size(table); row++) {
            size_t length = strlen(table_entry(entry(table, row, columns.at[i])));
            width = length > width ? length : width;
        }
        widths[i] = table_is_numeric(table, columns.at[i]) ? (int)width : i + 1 < columns.count ? -(int)width : 0;
    }
    fprintf(to, *caption ? "\n%s (%s)\n" : "\n%s%s\n", name, caption);
    for (size_t row = 0; row <= json_array_size(table); row++)
        for (size_t i = 0; i < columns.count; i++)
            fprintf(to, "%*s%s", widths[i], row ? table_entry(entry(table, row - 1, columns.at[i])) : columns.at[i],
                    i + 1 < columns.count ? "  " : "\n");
}

void tables_print(FILE *to, json_t *record)
{
    enum { MOST_PAIRS_SHOWN = 16 * 15 };
    const char *mpi = record_text(json_object_get(json_object_get(record, "run"), "mpi"));
    fprintf(to, "corale %s on %s%s%s\n", corale_version(),
            record_text(json_object_get(json_object_get(record, "machine"), "name")), *mpi ? ", with " : "", mpi);
    const char *name = NULL;
    json_t *table = NULL;
    json_object_foreach(record, name, table)
    {
        if (strcmp(name, "latency") == 0 && json_array_size(table) > MOST_PAIRS_SHOWN)
            fprintf(to, "\nlatency: %zu pairs; see --html, --csv or --json\n", json_array_size(table));
        else if (json_is_array(table))
            print_table(to, name, table);
    }
}

/* A leading apostrophe keeps a spreadsheet from taking text for a formula. */
static void print_field(FILE *to, const char *field)
{
    bool quoted = field[strcspn(field, ",;\"\r\n")];
    fprintf(to, ",%s%s", quoted ? "\"" : "", *field && strchr("=+-@\t\r", *field) ? "'" : "");
    for (; *field; field++)
        fprintf(to, *field == '"' ? "\"%c" : "%c", *field);
    fputs(quoted ? "\"" : "", to);
}

/* A comment stays one line, and one field. */
static void print_facts(FILE *to, const char *group, json_t *facts)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(facts, name, value)
    {
        fprintf(to, "# %s.%s: ", group, name);
        for (const char *letter = record_text(value); *letter; letter++)
            fputc(strchr(",;\"\t\r\n", *letter) ? ' ' : *letter, to);
        fputc('\n', to);
    }
}

/* The tables share one header, and the first column tells them apart. The summary follows from the timings. */
void tables_print_csv(FILE *to, json_t *record)
{
    struct words tables = {0};
    struct words columns = {0};
    const char *name = NULL;
    json_t *member = NULL;
    fprintf(to, "# %s %s\n", record_text(json_object_get(record, "format")),
            record_text(json_object_get(record, "version")));
    json_object_foreach(record, name, member)
    {
        print_facts(to, name, member);
        if (!json_is_array(member) || strcmp(name, "summary") == 0)
            continue;
        words_add(&tables, name);
        json_t *row = json_array_get(member, 0);
        for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at))
            if (!is_among(json_object_iter_key(at), columns.at))
                words_add(&columns, json_object_iter_key(at));
    }
    fputs("table", to);
    for (size_t i = 0; i < columns.count; i++)
        print_field(to, columns.at[i]);
    for (size_t t = 0; t < tables.count; t++) {
        json_t *table = json_object_get(record, tables.at[t]);
        for (size_t row = 0; row < json_array_size(table); row++) {
            fprintf(to, "\n%s", tables.at[t]);
            for (size_t i = 0; i < columns.count; i++)
                print_field(to, record_text(entry(table, row, columns.at[i])));
        }
    }
    fputc('\n', to);
}
