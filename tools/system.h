/* Paths and other programs. */
#pragma once

const char *path_parent(const char *path);
/* Absolute and free of links; NULL if it does not exist. */
const char *path_resolve(const char *path);
/* The file that a shell would run for `word`; NULL if there is none. */
const char *path_of_program(const char *word);

/* Runs a shell command with no input, and returns all that it printed. `status` may be NULL. */
const char *output_of(const char *command, int *status);
