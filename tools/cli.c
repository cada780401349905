#include "cli.h"

#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *title = "corale";

static void say(const char *format, va_list arguments)
{
    fprintf(stderr, "%s: ", title);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(1);
}

void cli_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", title);
    exit(2);
}

void cli_check(corale_status status)
{
    if (status != CORALE_OK)
        cli_fail("%s", corale_error());
}

static _Noreturn void print_help(poptContext context, const struct usage *usage)
{
    poptSetOtherOptionHelp(context, text("[OPTION...] %s\n\n%s\n", usage->operands ?: "", usage->about));
    poptPrintHelp(context, stdout, 0);
    printf("\nExample:\n  %s\n", usage->example);
    exit(0);
}

/* popt blames the last word that it read, which is the value in `--ranks many`. */
static _Noreturn void refuse_option(poptContext context, int error, const char **argv)
{
    const char *word = poptBadOption(context, POPT_BADOPTION_NOALIAS);
    bool is_value = error == POPT_ERROR_BADNUMBER || error == POPT_ERROR_OVERFLOW;
    for (const char **at = argv + 1; is_value && *at; at++)
        if (*at == word && *word != '-')
            word = text("%s %s", at[-1], word);
    cli_refuse("%s: %s", word, poptStrerror(error));
}

const char **cli_parse(int argc, const char **argv, const struct poptOption *options, const struct usage *usage)
{
    enum { HELP = 1 << 16 };
    static const char *no_operands[] = {NULL};
    static poptContext context; /* owns the operands */
    const struct poptOption table[] = {
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)options, 0, NULL, NULL},
        {"help", 'h', POPT_ARG_NONE, NULL, HELP, "Show this help", NULL},
        POPT_TABLEEND,
    };
    argv[0] = title = text("corale %s", argv[0]);
    context = poptGetContext(NULL, argc, argv, table, POPT_CONTEXT_POSIXMEHARDER);
    for (int code; (code = poptGetNextOpt(context)) != -1;) {
        if (code == HELP)
            print_help(context, usage);
        if (code < 0)
            refuse_option(context, code, argv);
    }
    const char **operands = poptGetArgs(context) ?: no_operands;
    if (*operands && !usage->operands)
        cli_refuse("%s: unexpected argument", *operands);
    return operands;
}
