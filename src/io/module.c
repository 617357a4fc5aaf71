#include "io/module.h"

#include "base/module.h"

const module_format *load_module_format(file_call *call, stria_format format)
{
    static const bool is_built[] = {STRIA_HAVE_HDF5, STRIA_HAVE_MATIO};
    const bool is_mat = format == STRIA_FORMAT_MAT;

    if (!is_built[is_mat]) {
        record_failure(call, STRIA_UNSUPPORTED,
                       "this build of Stria has no %s, and so no %s files: use .npy, Matrix Market "
                       "or CSV",
                       is_mat ? "matio" : "HDF5 library", is_mat ? "MATLAB" : "HDF5");
        return NULL;
    }

    void *module = open_own_module(STRIA_IO_MODULE);
    const module_format *support =
        module ? dlsym(module, is_mat ? "stria_io_mat_format" : "stria_io_hdf5_format") : NULL;
    if (!support)
        record_failure(call, STRIA_UNSUPPORTED, "the module for MATLAB and HDF5 files fails: %s",
                       dlerror());
    return support;
}
