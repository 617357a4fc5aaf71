/* What reading and writing HDF5 share. */
#ifndef STRIA_IO_HDF5_COMMON_H
#define STRIA_IO_HDF5_COMMON_H

#include "io/reader.h"
#include "io/writer.h"

#include <hdf5.h>

/* HDF5 prints its errors unless told not to. This silences it to the end of the enclosing block,
 * where the program's own setting is put back. */
#define SILENCE_HDF5()                                                                             \
    __attribute__((cleanup(restore_hdf5), unused)) const hdf5_printer printer = silence_hdf5()

typedef struct hdf5_printer {
    H5E_auto2_t print;
    void *data;
} hdf5_printer;

hdf5_printer silence_hdf5(void);
void restore_hdf5(const hdf5_printer *printer);

/* Records "cannot ACTION: " and the cause from HDF5's error stack. It is false. */
bool fail_hdf5(file_call *call, stria_status status, const char *action);

/* Releases an object of any kind; a failed one is allowed. */
void release_hdf5(const hid_t *object);

/* The type of a handle that is released at the end of its block. */
#define scoped_hid __attribute__((cleanup(release_hdf5))) const hid_t

/* A new HDF5 type for elements of `type` in memory, with these names for complex parts. */
hid_t hdf5_type_for(stria_type type, const char *real, const char *imaginary);

/* It also writes MATLAB files of version 7.3. */
extern const write_ops hdf5_writer;

#endif
