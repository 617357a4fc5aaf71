/* Loading code on demand: a library of the system, or a module that lies beside the library, or
 * program, that includes this. */
#ifndef STRIA_BASE_MODULE_H
#define STRIA_BASE_MODULE_H

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The name that a library was loaded by may be relative to a folder that the process has since
 * left. The loader keeps the absolute folder of each library, and the kernel the program's path. */
static inline void find_own_folder(char folder[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info self;
    void *map = NULL;

    memset(folder, 0, PATH_MAX);
    if (dladdr1(&anchor, &self, &map, RTLD_DL_LINKMAP) && ((struct link_map *)map)->l_name[0])
        (void)dlinfo(map, RTLD_DI_ORIGIN, folder);
    else if (readlink("/proc/self/exe", folder, PATH_MAX - 1) > 0 && strrchr(folder, '/'))
        *strrchr(folder, '/') = '\0';
}

/* NULL on failure, which dlerror() explains. Nothing is ever unloaded: neither CUDA nor HDF5
 * survives that. */
static inline void *open_library(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

/* A function that a header declares, from an open library. `function` may be a macro. */
#define FROM_LIBRARY(library, function) FROM_LIBRARY_AS_IS(library, function)
#define FROM_LIBRARY_AS_IS(library, function)                                                      \
    (__extension__(__typeof__(function) *) dlsym(library, #function))

static inline void *open_own_module(const char *name)
{
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_MAX + 1];

    find_own_folder(folder);
    (void)snprintf(path, sizeof path, "%s%s%s", folder, folder[0] ? "/" : "", name);
    return open_library(path);
}

#endif
