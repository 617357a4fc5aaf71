/* The matrices that a command line names. */
#ifndef STRIA_CLI_MATRIX_FILE_H
#define STRIA_CLI_MATRIX_FILE_H

#include "cli/elements.h"
#include "cli/format.h"
#include "cli/paths.h"

/* Start from zeros, and end with close_matrix_file(). */
typedef struct matrix_file {
    const char *name; /* as messages give it */
    stria_reader *reader;
    stria_array array;
    stria_matrix matrix; /* once loaded */
} matrix_file;

/* Opens and describes a file, and passes on what the reader has to remark. */
stria_status open_matrix_file(run *self, const char *path, const stria_read_options *options,
                              matrix_file *file);

/* Refuses a file for its shape, in the words "FILE is SHAPE, COMPLAINT". A fault inside the file,
 * which may be the cause, is reported instead if there is one. */
stria_status refuse_shape(run *self, matrix_file *file, const char *format, ...) PRINTF_LIKE(3, 4);

/* Reads it all, in the file's own order. */
stria_status load_matrix_file(run *self, matrix_file *file, stria_type type);
void close_matrix_file(matrix_file *file);

/* Writes a file whole or not at all. */
stria_status write_array(run *self, const char *path, stria_array array, stria_matrix elements);

/* An empty matrix without gaps, for the caller to free. */
stria_status allocate_matrix(run *self, const char *name, stria_type type, int64_t rows,
                             int64_t cols, stria_order order, stria_matrix *matrix);

int64_t bytes_of(const stria_array *array, stria_type type);

/* Its format, type, shape and order, for --json. */
void add_array_fields(json_t *to, const stria_array *array);

#endif
