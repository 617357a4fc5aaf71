/* The formats, and the code that reads and writes each. */
#ifndef STRIA_IO_FORMATS_H
#define STRIA_IO_FORMATS_H

#include "io/reader.h"
#include "io/writer.h"

typedef struct format_ops {
    bool (*open)(stria_reader *reader);
    const write_ops *write; /* or NULL */
} format_ops;

/* NULL after a failure that names the missing library. */
const format_ops *load_format(file_call *call, stria_format format);

/* HDF5 and matio bring some forty libraries with them, which would slow every start. So these two
 * are in a module beside libstria_io, which lacks one if its library was not found. */
STRIA_API extern const format_ops stria_io_hdf5_format, stria_io_mat_format;

#endif
