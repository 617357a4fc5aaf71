/* The formats, by their names and their code. */
#include "base/module.h"
#include "io/reader.h"

const char *stria_format_name(stria_format format)
{
    static const char *const names[] = {"auto", "matrix_market", "npy",  "npz",
                                        "mat",  "hdf5",          "text", "raw"};

    return (size_t)format < COUNT_OF(names) ? names[format] : "unknown";
}

static const format_ops *load_from_module(file_call *call, bool is_mat)
{
    static const bool is_built[] = {STRIA_HAVE_HDF5, STRIA_HAVE_MATIO};

    if (!is_built[is_mat]) {
        record_failure(call, STRIA_UNSUPPORTED,
                       "this build of Stria has no %s, and so no %s files: use .npy, Matrix Market "
                       "or CSV",
                       is_mat ? "matio" : "HDF5 library", is_mat ? "MATLAB" : "HDF5");
        return NULL;
    }

    void *module = open_own_module(STRIA_IO_MODULE);
    const format_ops *support =
        module ? dlsym(module, is_mat ? "stria_io_mat_format" : "stria_io_hdf5_format") : NULL;
    if (!support)
        record_failure(call, STRIA_UNSUPPORTED, "the module for MATLAB and HDF5 files fails: %s",
                       dlerror());
    return support;
}

const format_ops *load_format(file_call *call, stria_format format)
{
    static const format_ops none;
    static const format_ops *const formats[] = {&none,
                                                [STRIA_FORMAT_MATRIX_MARKET] = &market_format,
                                                [STRIA_FORMAT_NPY] = &npy_format,
                                                [STRIA_FORMAT_NPZ] = &npz_format,
                                                [STRIA_FORMAT_TEXT] = &table_format,
                                                [STRIA_FORMAT_RAW] = &raw_format};

    if (format == STRIA_FORMAT_MAT || format == STRIA_FORMAT_HDF5)
        return load_from_module(call, format == STRIA_FORMAT_MAT);
    return formats[(size_t)format <= STRIA_FORMAT_RAW ? format : STRIA_FORMAT_AUTO];
}
