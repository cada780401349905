/* Where corale's own files are, in a build tree or under any prefix. */
#pragma once

/* Both paths start from the directory of libcorale.so. Returns an absolute one, or NULL if neither exists. */
const char *installation_find(const char *in_build_tree, const char *installed);
