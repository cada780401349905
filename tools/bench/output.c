#include "output.h"

#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void output_check(const char *option, const char *path)
{
    struct stat about;
    if (!path || strcmp(path, "-") == 0)
        return;
    int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (made >= 0) {
        close(made);
        unlink(path);
    } else if (errno != EEXIST || access(path, W_OK) != 0) {
        cli_fail("--%s: cannot write %s: %m", option, path);
    } else if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
        cli_fail("--%s: %s is a directory", option, path);
    }
}

FILE *output_open(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!file)
        cli_fail("cannot write %s: %m", path);
    return file;
}

void output_close(FILE *file, const char *path)
{
    if (file != stdout && (ferror(file) || fclose(file) != 0))
        cli_fail("cannot write %s: %m", path);
}
