#include "system.h"

#include "cli.h"
#include "text.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *path_parent(const char *path)
{
    return dirname(text("%s", path));
}

const char *path_resolve(const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? text("%s", resolved) : NULL;
}

static bool is_program(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && access(path, X_OK) == 0;
}

const char *path_of_program(const char *word)
{
    if (strchr(word, '/'))
        return is_program(word) ? word : NULL;
    char *rest = text("%s", getenv("PATH") ?: "/usr/bin:/bin");
    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = text("%s/%s", *directory ? directory : ".", word);
        if (is_program(path))
            return path;
    }
    return NULL;
}

const char *output_of(const char *command, int *status)
{
    FILE *pipe = popen(text("exec </dev/null 2>&1; %s", command), "re");
    if (!pipe)
        cli_fail("cannot run %s: %m", command);
    const char *output = "";
    char *piece = NULL;
    size_t room = 0;
    while (getdelim(&piece, &room, '\0', pipe) > 0)
        output = text("%s%s", output, piece);
    free(piece);
    int ending = pclose(pipe);
    if (status)
        *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    return output;
}
