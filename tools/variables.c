#include "variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *variable_of(const corale_setting *setting)
{
    return text("CORALE_%s", text_upper(setting->name));
}

struct words variables_set(void)
{
    struct words names = {0};
    const corale_setting *setting = NULL;
    for (int i = 0; (setting = corale_setting_at(i)); i++)
        if (getenv(variable_of(setting)))
            words_add(&names, variable_of(setting));
    return names;
}

const char *variables_misspelt(void)
{
    struct words known = variables_set();
    for (char **entry = environ; *entry; entry++) {
        const char *name = text("%.*s", (int)strcspn(*entry, "="), *entry);
        if (starts_with(name, "CORALE_") && !words_hold(&known, name))
            return text("%s is not a setting, and has no effect", name);
    }
    return NULL;
}
