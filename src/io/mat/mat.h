/* MATLAB's files, versions 4 to 7.3, through matio. */
#ifndef STRIA_IO_MAT_MAT_H
#define STRIA_IO_MAT_MAT_H

#include "io/reader.h"
#include "io/writer.h"

#include <matio.h>

/* Version 7.3 is HDF5 underneath. */
#if STRIA_HAVE_HDF5
#include "io/hdf5/common.h"
#else
#define SILENCE_HDF5() (void)0
#endif

/* Fails unless every variable lies inside the file. */
bool check_mat_frame(stria_reader *reader);

/* Fails unless variable `index` decompresses soundly, and holds the numbers that it claims. */
bool check_mat_variable(stria_reader *reader, int64_t index);

extern const write_ops mat_writer;

#endif
