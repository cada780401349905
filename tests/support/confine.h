/* Private mounts and system call filters for a test process and its children. The machine stays as it is. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Skips the running cmocka test if this user may not make namespaces. */
void skip_unless_confinable(void);

/* Enters a mount namespace of its own, and further namespaces of the CLONE_NEW* kinds in `flags`. */
void confine(int flags);
/* Covers a directory with an empty tmpfs. */
void confine_mount(const char *directory, const char *options);
/* Installs a seccomp filter, for good. */
void confine_system_calls(struct sock_filter *rules, unsigned short count);

bool write_text(const char *path, const char *text);
