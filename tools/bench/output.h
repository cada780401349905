/* Files that a command writes once it has measured. The path "-" is standard output. */
#pragma once

#include <stdio.h>

/* Fails now, rather than after the measuring, if the file could not be written. It changes nothing. */
void output_check(const char *option, const char *path);
FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);
