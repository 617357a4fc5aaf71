#include "io/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

const module_format *load_module_format(job *work, stria_format format)
{
    static const bool is_built[] = {STRIA_HAVE_HDF5, STRIA_HAVE_MATIO};
    static const char name[] = STRIA_IO_MODULE;
    const bool is_mat = format == STRIA_FORMAT_MAT;
    char path[PATH_MAX];
    Dl_info self;

    if (!is_built[is_mat]) {
        record_failure(work, STRIA_UNSUPPORTED,
                       "this build of Stria has no %s, and so no %s files: use .npy, Matrix Market "
                       "or CSV",
                       is_mat ? "matio" : "HDF5 library", is_mat ? "MATLAB" : "HDF5");
        return NULL;
    }

    const char *slash = dladdr(name, &self) ? strrchr(self.dli_fname, '/') : NULL;
    const int folder = slash ? (int)(slash + 1 - self.dli_fname) : 0;
    (void)snprintf(path, sizeof path, "%.*s%s", folder, slash ? self.dli_fname : "", name);

    /* It is never unloaded, as HDF5 registers a function to run at exit. */
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const module_format *support =
        module ? dlsym(module, is_mat ? "stria_io_mat_format" : "stria_io_hdf5_format") : NULL;
    if (!support)
        record_failure(work, STRIA_UNSUPPORTED, "the module for MATLAB and HDF5 files fails: %s",
                       dlerror());
    return support;
}
