#include "setups.h"

#include "cli.h"
#include "lasting.h"
#include "lists.h"
#include "worker/board.h"

#include <corale_lab.h>

#include <string.h>

enum { MAX_SETUPS = 1024 };

const char *via_name(size_t route)
{
    static const char *const names[] = {"mpi", "component", "preload", "native", NULL};
    return names[route];
}

const char *buffers_name(size_t shared)
{
    static const char *const names[] = {"private", "shared", NULL};
    return names[shared];
}

const char *setup_settings_text(const struct setup *setup)
{
    const char *all = "";
    for (size_t i = 0; i < setup->settings.count; i += 2)
        all = text_append(all, " ", text("%s=%s", setup->settings.at[i], setup->settings.at[i + 1]));
    return all;
}

const char *setup_seating_text(const struct setup *setup)
{
    return text("%d rank%s, %s%s", setup->ranks, setup->ranks == 1 ? "" : "s",
                setup->binding == BINDING_NONE ? "unbound" : binding_name(setup->binding),
                cores_are_crowded(setup->ranks) ? ", crowded" : "");
}

static void add(struct setups *setups, struct setup setup)
{
    if (setups->count == MAX_SETUPS)
        cli_refuse("these options make more than %d set-ups", MAX_SETUPS);
    APPEND(*setups, setup);
}

static void check_setting(const char *name, const char *value)
{
    const char *before = text("%s", corale_get(name) ?: "");
    if (corale_set(name, value) != CORALE_OK)
        cli_refuse("%s", corale_error());
    cli_check(corale_set(name, before));
}

static struct setups times_setting(struct setups before, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    if (!assignment[length])
        cli_refuse("--set: '%s' is not NAME=VALUE[,VALUE...]", assignment);
    const char *name = text("%.*s", (int)length, assignment);
    struct words values = list_words("set", assignment + length + 1);
    struct setups after = {0};
    for (const struct setup *old = before.at; old < before.at + before.count; old++) {
        if (old->route == VIA_MPI)
            add(&after, *old);
        for (const char **value = values.at; *value; value++) {
            const char *given = strcasecmp(*value, "default") == 0 ? "" : *value;
            struct setup setup = *old;
            check_setting(name, given);
            setup.settings = (struct words){0};
            if (old->settings.count)
                words_add_all(&setup.settings, old->settings.at);
            words_add_all(&setup.settings, (const char *[]){name, given, NULL});
            if (values.count > 1)
                setup.label = text_append(setup.label, " ", text("%s=%s", name, *value));
            if (old->route != VIA_MPI)
                add(&after, setup);
        }
    }
    return after;
}

static struct setups contestants(const struct setup_options *options)
{
    struct numbers routes = list_choices("routes", options->routes, via_name);
    struct numbers buffers = list_choices("buffers", options->buffers, buffers_name);
    struct setups setups = {0};
    for (size_t i = 0; i < routes.count * buffers.count; i++) {
        size_t route = routes.at[i / buffers.count];
        size_t shared = buffers.at[i % buffers.count];
        const char *label = buffers.count > 1 ? text("%s %s", via_name(route), buffers_name(shared)) : via_name(route);
        add(&setups, (struct setup){.route = (enum via)route, .shared_buffers = shared, .label = label});
    }
    for (size_t i = 0; i < options->settings.count; i++)
        setups = times_setting(setups, options->settings.at[i]);
    return setups;
}

struct setups setups_choose(const struct setup_options *options)
{
    struct numbers ranks = list_numbers("ranks", options->ranks, 1, MAX_RANKS);
    struct numbers bindings = list_choices("binding", options->bindings, binding_name);
    struct setups each = contestants(options);
    struct setups setups = {0};
    for (size_t i = 0; i < ranks.count * bindings.count; i++) {
        int count = (int)ranks.at[i / bindings.count];
        bool too_many_to_bind = cores_cpu(BINDING_COMPACT, 0, count) == UNBOUND;
        if (too_many_to_bind && i % bindings.count)
            continue;
        for (size_t j = 0; j < each.count; j++) {
            each.at[j].ranks = count;
            each.at[j].binding = too_many_to_bind ? BINDING_NONE : (enum binding)bindings.at[i % bindings.count];
            add(&setups, each.at[j]);
        }
    }
    return setups;
}

size_t setups_alike(struct setups setups, size_t first)
{
    size_t end = first;
    while (end < setups.count && setups.at[end].ranks == setups.at[first].ranks &&
           setups.at[end].binding == setups.at[first].binding)
        end++;
    return end - first;
}
