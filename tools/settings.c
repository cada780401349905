/* corale settings */
#include "cli.h"
#include "commands.h"
#include "variables.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMNS = 76 };

static const struct usage usage = {
    "[NAME...]",
    "Lists the settings, each with its value in force. Set one as the environment variable CORALE_NAME, or under\n"
    "the Open MPI component as the MCA parameter coll_corale_name.",
    "corale settings timeout",
};

static void print_wrapped(const char *help)
{
    while (*help) {
        const char *blank = strlen(help) > HELP_COLUMNS ? memrchr(help, ' ', HELP_COLUMNS) : NULL;
        size_t length = blank ? (size_t)(blank - help) : strlen(help);
        printf("    %.*s\n", (int)length, help);
        help += length + (blank != NULL);
    }
}

static void print_plain(const corale_setting *setting)
{
    const char *value = corale_get(setting->name);
    printf("%s=%s", variable_of(setting), text_quoted(value));
    if (strcmp(value, setting->initial) != 0)
        printf("  (default %s)", text_quoted(setting->initial));
    putchar('\n');
    print_wrapped(setting->agreed ? text("%s The same on all ranks.", setting->help) : setting->help);
    if (setting->choices)
        print_wrapped(text("One of %s.", setting->choices));
}

static void print_markdown(const corale_setting *setting)
{
    const char *choices = NULL;
    char *rest = setting->choices ? text("%s", setting->choices) : NULL;
    for (const char *choice; (choice = strsep(&rest, "|"));)
        choices = text_append(choices, ", ", text("`%s`", choice));
    printf("| `%s` | %s | %s | %s%s |\n", variable_of(setting),
           *setting->initial ? text("`%s`", setting->initial) : "none", setting->agreed ? "yes" : "no", setting->help,
           choices ? text(" One of %s.", choices) : "");
}

static const corale_setting *setting_named(const char *name)
{
    const corale_setting *setting = NULL;
    for (int i = 0; (setting = corale_setting_at(i)); i++)
        if (strcasecmp(name, setting->name) == 0 || strcasecmp(name, variable_of(setting)) == 0)
            return setting;
    cli_refuse("%s: there is no such setting", name);
}

int settings_command(int argc, const char **argv)
{
    int markdown = 0;
    const struct poptOption options[] = {
        {"markdown", 0, POPT_ARG_NONE, &markdown, 0, "Print the table of the reference page", NULL},
        POPT_TABLEEND,
    };
    const char **names = cli_parse(argc, argv, options, &usage);
    void (*print)(const corale_setting *) = markdown ? print_markdown : print_plain;
    if (markdown)
        puts("| Variable | Default | Same on all ranks | Meaning |\n|---|---|---|---|");
    for (int i = 0; !*names && corale_setting_at(i); i++)
        print(corale_setting_at(i));
    for (; *names; names++)
        print(setting_named(*names));
    cli_check(corale_settings_check());
    return 0;
}
