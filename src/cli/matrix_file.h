/* The matrices that a command line names. */
#ifndef STRIA_CLI_MATRIX_FILE_H
#define STRIA_CLI_MATRIX_FILE_H

#include "cli/elements.h"
#include "cli/format.h"
#include "cli/paths.h"

/* The run owns its reader and its matrix, and whatever else is made here. */
typedef struct matrix_file {
    const char *name; /* as messages give it */
    stria_reader *reader;
    stria_array array;
    stria_matrix matrix; /* once loaded */
} matrix_file;

/* Opens and describes a file, and passes on what the reader has to remark. The first returns
 * a failure to open it; the second takes the run's options. */
stria_status try_matrix_file(run *self, const char *path, const stria_read_options *options,
                             matrix_file *file);
matrix_file open_matrix_file(run *self, const char *path);

/* Reports any fault in delimited text, whose shape counts a faulty line as a row. */
void check_text(run *self, const matrix_file *file);

/* Does that, and then refuses the file in the words "FILE is SHAPE, COMPLAINT". */
_Noreturn void refuse_shape(run *self, const matrix_file *file, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Reads it all, in the file's own order, and closes it. */
stria_matrix load_matrix_file(run *self, matrix_file *file, stria_type type);

stria_writer *open_writer(run *self, const char *path, stria_array *array);

/* Makes a matrix of the array, and is true, if the path's format cannot hold its axes. */
bool fit_to_format(run *self, const char *path, stria_array *array);

/* Writes a file whole or not at all. */
void write_array(run *self, const char *path, stria_array array, stria_matrix elements);

/* An empty matrix without gaps. */
stria_matrix allocate_matrix(run *self, const char *name, stria_type type, int64_t rows,
                             int64_t cols, stria_order order);

int64_t bytes_of(const stria_array *array, stria_type type);

/* Its format, type, shape and order, for --json. */
void add_array_fields(json_t *to, const stria_array *array);

#endif
