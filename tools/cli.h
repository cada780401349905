/* What the commands share: options, help and the ways to stop. Exit status 1 is a failure, 2 a misuse. */
#pragma once

#include <corale.h>

#include <popt.h>

struct usage {
    const char *operands; /* NULL if the command takes none */
    const char *about;
    const char *example;
};

/* argv[0] is the command's name. Stores each option through its `arg` pointer, and returns the words from the
 * first operand on, NULL-terminated and valid until exit. Answers --help and refuses a misuse by exiting. */
const char **cli_parse(int argc, const char **argv, const struct poptOption *options, const struct usage *usage);

void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void cli_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails with corale_error() unless `status` is CORALE_OK. */
void cli_check(corale_status status);
