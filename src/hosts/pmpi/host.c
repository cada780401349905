#include "hosts/pmpi/host.h"

#include <dlfcn.h>
#include <pthread.h>

/* The libraries of the MPICH ABI go by several names, so the preload links to none. An interpreter may have
 * loaded one for a single module, where nothing else can see it. */
static void make_global(void)
{
    static const char *const libraries[] = {"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12", "libmpi.so.0"};
    for (size_t i = 0; i < COUNT_OF(libraries) && !dlsym(RTLD_NEXT, "PMPI_Init"); i++)
        dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

void host_attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_global);
}

void *host_lookup(const char *name)
{
    host_attach();
    return dlsym(RTLD_NEXT, name);
}

static const void *library_of(const void *function)
{
    Dl_info info;
    return function && dladdr(function, &info) ? info.dli_fbase : NULL;
}

void *host_profiler_or(const char *name, void *own)
{
    void *wrapper = host_lookup(name + 1);
    return wrapper && library_of(wrapper) != library_of(host_lookup(name)) ? wrapper : own;
}
