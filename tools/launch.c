#include "launch.h"

#include "variables.h"

#include <stdlib.h>
#include <string.h>

/* Open MPI forwards every OMPI_* variable, and others only by -x or by this list. It refuses to take both. */
static const char open_mpi_list[] = "OMPI_MCA_mca_base_env_list";

static void export(struct words *exports, const char *name, const char *value)
{
    words_add(exports, text("%s=%s", name, value));
}

static struct words route_exports(const struct route *route)
{
    struct words exports = {0};
    for (const struct addition *addition = route->additions; addition->variable; addition++)
        export(&exports, addition->variable, addition_value(addition));
    return exports;
}

static const char *with_forwarded_names(const struct route *route, const char *list, const char *separator)
{
    struct words names = variables_set();
    for (const struct addition *addition = route->additions; addition->variable; addition++)
        words_add(&names, addition->variable);
    for (size_t i = 0; i < names.count; i++)
        list = text_append(list, separator, names.at[i]);
    return list;
}

static const char *open_mpi_list_with(const struct route *route, const char *list)
{
    return with_forwarded_names(route, list, getenv("OMPI_MCA_mca_base_env_list_delimiter") ?: ";");
}

/* Slurm forwards the whole environment, unless the user names a part of it. */
static const char *slurm_list_with(const struct route *route, const char *list)
{
    if (strncasecmp(text("%s,", list), "ALL,", 4) == 0)
        return list;
    return with_forwarded_names(route, strcasecmp(list, "NONE") == 0 ? NULL : list, ",");
}

static void export_slurm_list(const struct route *route, struct words *exports)
{
    const char *list = getenv("SLURM_EXPORT_ENV");
    if (list)
        export(exports, "SLURM_EXPORT_ENV", slurm_list_with(route, list));
}

/* The component also reads each setting as an MCA parameter, which travels without being listed. */
static void export_parameters(struct words *exports)
{
    const corale_setting *setting = NULL;
    for (int i = 0; (setting = corale_setting_at(i)); i++) {
        const char *value = getenv(variable_of(setting));
        if (value)
            export(exports, text("OMPI_MCA_coll_corale_%s", setting->name), value);
    }
}

struct words launch_environment(const struct route *route)
{
    struct words exports = route_exports(route);
    if (route->kind == ROUTE_COMPONENT)
        export_parameters(&exports);
    else if (route->mpi.abi == ABI_OPEN_MPI)
        export(&exports, open_mpi_list, open_mpi_list_with(route, getenv(open_mpi_list)));
    export_slurm_list(route, &exports);
    return exports;
}

/* The user's own value for a variable, or list of them, would replace ours. `at` is a word after the launcher. */
static const char *merged_word(const struct route *route, const char *const *at)
{
    enum launcher_kind launcher = route->launcher.kind;
    for (const struct addition *addition = route->additions; addition->variable; addition++) {
        const char *assignment = text("%s=", addition->variable);
        if (starts_with(*at, assignment))
            return text("%s%s", assignment, addition_apply(addition, *at + strlen(assignment)));
        if (strcmp(*at, addition->variable) == 0 && strcmp(at[-1], "-x") == 0)
            return text("%s%s", assignment, addition_value(addition));
        bool is_value = launcher == LAUNCHER_HYDRA ? strcmp(at[-1], addition->variable) == 0 && strstr(at[-2], "env") &&
                                                         !strstr(at[-2], "list")
                                                   : strcmp(text("OMPI_MCA_%s", at[-1]), addition->variable) == 0;
        if (is_value)
            return addition_apply(addition, *at);
    }
    if (launcher == LAUNCHER_OPEN_MPI && strcmp(text("OMPI_MCA_%s", at[-1]), open_mpi_list) == 0)
        return open_mpi_list_with(route, *at);
    if (launcher == LAUNCHER_SLURM && strcmp(at[-1], "--export") == 0)
        return slurm_list_with(route, *at);
    if (launcher == LAUNCHER_SLURM && starts_with(*at, "--export="))
        return text("--export=%s", slurm_list_with(route, strchr(*at, '=') + 1));
    return *at;
}

static void add_option(struct words *options, enum launcher_kind launcher, const char *name, const char *value)
{
    const char *open_mpi[] = {"-x", text("%s=%s", name, value), NULL};
    const char *hydra[] = {"-genv", name, value, NULL};
    words_add_all(options, launcher == LAUNCHER_HYDRA ? hydra : open_mpi);
}

/* A preload goes to the ranks alone where the launcher can do that: it has no place in the launcher, or in ssh. */
static struct words launcher_options(const struct route *route, struct words *exports)
{
    struct words options = {0};
    struct words names = variables_set();
    if (route->kind == ROUTE_COMPONENT)
        *exports = route_exports(route);
    else
        for (const struct addition *addition = route->additions; addition->variable; addition++)
            add_option(&options, route->launcher.kind, addition->variable, addition_value(addition));
    for (size_t i = 0; i < names.count; i++)
        add_option(&options, route->launcher.kind, names.at[i], getenv(names.at[i]));
    return options;
}

static bool takes_options(enum launcher_kind launcher, const struct words *words)
{
    bool lists = getenv(open_mpi_list) || words_hold(words, open_mpi_list + strlen("OMPI_MCA_"));
    return launcher == LAUNCHER_HYDRA || (launcher == LAUNCHER_OPEN_MPI && !lists);
}

struct launch launch_command(const struct route *route, const char *const *words)
{
    struct launch launch = {0};
    struct words given = {0};
    struct words options = {0};
    const struct launcher *launcher = &route->launcher;
    words_add_all(&given, words);
    if (takes_options(launcher->kind, &given))
        options = launcher_options(route, &launch.exports);
    else
        launch.exports = launch_environment(route);
    for (size_t i = 0; i < given.count; i++) {
        words_add(&launch.command, i > launcher->position ? merged_word(route, &words[i]) : words[i]);
        /* Open MPI's -x holds for one program of `mpirun a : b`. */
        if (i == launcher->position || (launcher->kind == LAUNCHER_OPEN_MPI && strcmp(words[i], ":") == 0))
            words_add_all(&launch.command, options.at);
    }
    return launch;
}

const char *launch_quoted(const struct launch *launch)
{
    struct words line = {0};
    if (launch->exports.count)
        words_add(&line, "env");
    words_add_all(&line, launch->exports.at);
    words_add_all(&line, launch->command.at);
    return words_quoted(line.at);
}
