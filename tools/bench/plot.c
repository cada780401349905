#include "plot.h"

#include "cli.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LABELLED = 24, MOST_TICS = 12, LETTER_PX = 7 };

static FILE *scratch_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        cli_fail("cannot make a temporary file: %m");
    return file;
}

/* Closes the script, and returns gnuplot's output. */
static FILE *run_gnuplot(FILE *script)
{
    FILE *picture = scratch_file();
    int status = 0;
    rewind(script);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(script), STDIN_FILENO);
        dup2(fileno(picture), STDOUT_FILENO);
        execlp("gnuplot", "gnuplot", "--default-settings", NULL);
        _exit(EXIT_FAILURE);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        cli_fail("the HTML report needs gnuplot 5 or later (Debian: gnuplot-nox), which did not run");
    fclose(script);
    rewind(picture);
    return picture;
}

void plot_check(void)
{
    fclose(run_gnuplot(scratch_file()));
}

/* A gnuplot string in which nothing can mean anything to gnuplot or to SVG. */
static const char *quoted(const char *words)
{
    char *plain = text("%s", words);
    for (char *letter = plain; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(" =:_./,+-()", *letter))
            *letter = '?';
    return text("'%s'", plain);
}

static size_t longest(struct words words)
{
    size_t most = 0;
    for (size_t i = 0; i < words.count; i++)
        most = strlen(words.at[i]) > most ? strlen(words.at[i]) : most;
    return most;
}

static FILE *begin(size_t width, size_t height, const char *title, const char *x_label, const char *y_label)
{
    FILE *script = scratch_file();
    fprintf(script, "set terminal svg size %zu,%zu noenhanced font 'sans-serif,12' background 'white'\n", width,
            height);
    fprintf(script, "set title %s\nset xlabel %s\nset ylabel %s\n", quoted(title), quoted(x_label), quoted(y_label));
    return script;
}

static void end(FILE *to, FILE *script)
{
    FILE *picture = run_gnuplot(script);
    char *line = NULL;
    size_t room = 0;
    bool past_prolog = false;
    while (getline(&line, &room, picture) > 0)
        if ((past_prolog |= starts_with(line, "<svg")) && !strstr(line, "<title>"))
            fputs(line, to);
    free(line);
    fclose(picture);
}

/* With `at` NULL, the names stand at 0, 1, 2 and so on. */
static void set_tics(FILE *script, char axis, struct words names, const double *at, size_t most)
{
    size_t step = (names.count + most - 1) / most;
    fprintf(script, "set %ctics nomirror scale %d (", axis, at != NULL);
    for (size_t i = 0; i < names.count; i += step)
        fprintf(script, "%s%s %f", i ? ", " : "", quoted(names.at[i]), at ? at[i] : (double)i);
    fputs(")\n", script);
}

void plot_curves(FILE *to, const struct curves *curves)
{
    static const char *const colours[] = {"#444444", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
    size_t points = curves->x_names.count;
    FILE *script = begin(420, 340 + 8 * curves->names.count, curves->title, curves->x_label, "median time");
    fputs("set logscale xy\nset grid lc '#cccccc'\nset key below Left reverse samplen 2 height 1\nset format y '%.0s "
          "%cs'\n"
          "unset mxtics\n",
          script);
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < points; i++) {
        least = fmin(least, curves->x[i]);
        most = fmax(most, curves->x[i]);
    }
    fprintf(script, "set xrange [%f:%f]\n", least / 1.2, most * 1.2);
    set_tics(script, 'x', curves->x_names, curves->x, 8);
    for (size_t i = 0; i < curves->names.count; i++) {
        bool floor = curves->last_is_floor && i + 1 == curves->names.count;
        fprintf(script, "%s '-' title %s with ", i ? "," : "plot", quoted(curves->names.at[i]));
        if (floor)
            fputs("lines dashtype 2 lc '#888888'", script);
        else
            fprintf(script, "linespoints lw 2 ps 0.5 pt %zu lc '%s'", 5 + 2 * (i % 5),
                    colours[i % (sizeof colours / sizeof *colours)]);
    }
    for (size_t i = 0; i < curves->names.count * points; i++)
        fprintf(script, "\n%f %g%s", curves->x[i % points], curves->ns[i] / 1e9, (i + 1) % points ? "" : "\ne");
    fputc('\n', script);
    end(to, script);
}

static void set_colours(FILE *script, const struct heat_map *map)
{
    if (map->ratios) {
        fputs("set palette defined (0 '#d6604d', 1 '#f4a582', 2 '#ffffff', 4 '#92c5de', 6 '#4393c3')\n"
              "set logscale cb 2\nset cbrange [0.25:16]\nset cbtics (0.25, 0.5, 1, 2, 4, 8, 16)\n",
              script);
        return;
    }
    double most = 1;
    for (size_t i = 0; i < map->rows.count * map->columns.count; i++)
        most = fmax(most, map->values[i]);
    fprintf(script, "set palette defined (0 '#ffffff', 1 '#fee391', 2 '#ec7014')\nset cbrange [0:%f]\n", most);
}

/* A large map is one image: a shape for each of 256 by 256 cells would take megabytes. */
void plot_heat_map(FILE *to, const struct heat_map *map)
{
    size_t columns = map->columns.count;
    size_t rows = map->rows.count;
    bool labelled = columns <= MOST_LABELLED || map->ratios;
    size_t width = labelled ? 48 * columns : 640;
    size_t margin = LETTER_PX * longest(map->rows) + 150;
    size_t title = LETTER_PX * strlen(map->title) + margin / 2;
    FILE *script = begin(width + margin > title ? width + margin : title, (labelled ? 20 * rows : width) + 130,
                         map->title, map->x_label, map->y_label);
    set_colours(script, map);
    set_tics(script, 'x', map->columns, NULL, labelled ? columns : MOST_TICS);
    set_tics(script, 'y', map->rows, NULL, labelled ? rows : MOST_TICS);
    fprintf(script, "unset key\nset xrange [-0.5:%zu-0.5]\nset yrange [%zu-0.5:-0.5]\n$cells << END\n", columns, rows);
    for (size_t i = 0; i < rows * columns; i++)
        if (!labelled || !isnan(map->values[i]))
            fprintf(script, "%zu %zu %f\n", i % columns, i / columns, map->values[i]);
    if (labelled)
        fprintf(script,
                "END\nunset colorbox\n"
                "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder lc palette, "
                "$cells using 1:2:(sprintf('%%.%df', $3)) with labels font ',11'\n",
                map->decimals);
    else
        fputs("END\nplot $cells using 1:2:3 with image\n", script);
    end(to, script);
}
