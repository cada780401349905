/* corale run */
#include "cli.h"
#include "commands.h"
#include "launch.h"
#include "system.h"
#include "variables.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* As in a shell. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const struct usage usage = {
    "LAUNCHER [ARGUMENT...]",
    "Runs an unmodified MPI job with its collectives served by corale. Every CORALE_* setting reaches every rank.",
    "CORALE_REPORT=1 corale run mpirun -n 2 ./app",
};

int run_command(int argc, const char **argv)
{
    int dry_run = 0;
    const struct poptOption options[] = {
        {"dry-run", 0, POPT_ARG_NONE, &dry_run, 0, "Print the command instead of running it", NULL},
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)route_options, 0, NULL, NULL},
        POPT_TABLEEND,
    };
    const char **words = cli_parse(argc, argv, options, &usage);
    if (!*words)
        cli_refuse("expected a command, such as: mpirun -n 2 ./app");
    if (!path_of_program(*words) && access(*words, F_OK) != 0) {
        cli_warn("%s: command not found", *words);
        return EXIT_NOT_FOUND;
    }
    struct route route = route_for(words);
    if (route.obstacle)
        cli_fail("%s", route.obstacle);
    if (variables_misspelt())
        cli_warn("%s", variables_misspelt());
    struct launch launch = launch_command(&route, words);
    if (dry_run) {
        puts(launch_quoted(&launch));
        return 0;
    }
    for (size_t i = 0; i < launch.exports.count; i++)
        putenv((char *)launch.exports.at[i]);
    execvp(*words, (char *const *)launch.command.at);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    cli_warn("%s: %m", *words);
    return status;
}
