/* HDF5 and matio bring some forty libraries with them, which would slow every start. Their formats
 * are therefore a module, opened from beside libstria_io when a file needs it. */
#ifndef STRIA_IO_MODULE_H
#define STRIA_IO_MODULE_H

#include "io/reader.h"
#include "io/writer.h"

typedef struct module_format {
    bool (*open)(stria_reader *reader);
    write_ops write;
} module_format;

/* NULL after a failure that names the missing library. */
const module_format *load_module_format(file_call *call, stria_format format);

/* The module's exports. One is absent if its library was. */
STRIA_API extern const module_format stria_io_hdf5_format;
STRIA_API extern const module_format stria_io_mat_format;

#endif
