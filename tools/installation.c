#include "installation.h"

#include "system.h"
#include "text.h"

#include <corale.h>

#include <dlfcn.h>

const char *installation_find(const char *in_build_tree, const char *installed)
{
    Dl_info library;
    if (!dladdr(corale_version(), &library)) /* the string lies in the library, wherever the function's stub does */
        return NULL;
    const char *directory = path_parent(library.dli_fname);
    return path_resolve(text("%s/%s", directory, installed)) ?: path_resolve(text("%s/%s", directory, in_build_tree));
}
