/* The corale command: the table of its subcommands. */
#include "cli.h"
#include "commands.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, const char **argv);
    const char *summary;
} commands[] = {
    {"run", run_command, "Run an MPI job with corale"},
    {"env", env_command, "Print the exports that do the same in a batch script"},
    {"doctor", doctor_command, "Check that corale loads, and what would slow it"},
    {"topo", topo_command, "Show the groups, trees and algorithms that a job would use"},
    {"settings", settings_command, "List the settings"},
    {"bench", bench_command, "Time collectives, with or without MPI"},
    {"tune", tune_command, "Measure this machine and write a tuning file"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *to)
{
    fputs("Usage: corale COMMAND [OPTION...]\n\nFast MPI collectives through shared memory.\n\n", to);
    for (const struct command *command = commands; command->name; command++)
        fprintf(to, "  %-10s %s\n", command->name, command->summary);
    fputs("\n  -h, --help     Show this help; after a command, show that command's\n"
          "      --version  Show the version\n"
          "\nExample:\n  corale run mpirun -n 2 ./app\n",
          to);
}

static int dispatch(int argc, const char **argv)
{
    const char *word = argv[0];
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(word, command->name) == 0)
            return command->run(argc, argv);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_help(stdout);
    else if (strcmp(word, "--version") == 0)
        printf("corale %s\n", corale_version());
    else
        cli_refuse("%s: unknown %s", word, *word == '-' ? "option" : "command");
    return 0;
}

int main(int argc, const char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return 2;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write the output: %m");
    return status;
}
