/* corale env */
#include "cli.h"
#include "commands.h"
#include "launch.h"
#include "system.h"

#include <stdio.h>
#include <string.h>

static const struct usage usage = {
    "[LAUNCHER | PROGRAM]",
    "Prints the shell exports that put corale into the jobs of one MPI, by default that of the mpirun on PATH.\n"
    "Export any CORALE_* settings first, so that they reach other nodes too.",
    "eval \"$(corale env ./app)\"; srun ./app",
};

int env_command(int argc, const char **argv)
{
    const char **words = cli_parse(argc, argv, route_options, &usage);
    if (*words && !path_of_program(*words))
        cli_fail("%s: command not found", *words);
    struct route route = route_for(words);
    if (route.obstacle)
        cli_fail("%s", route.obstacle);
    struct words exports = launch_environment(&route);
    for (size_t i = 0; i < exports.count; i++) {
        int name = (int)strcspn(exports.at[i], "=");
        printf("export %.*s=%s\n", name, exports.at[i], text_quoted(exports.at[i] + name + 1));
    }
    return 0;
}
