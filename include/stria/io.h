/* Matrix files: libstria_io, a library of its own beside libstria.
 *
 * A path is a file's name, "FILE:NAME" for one variable of a container (.npz, .mat, HDF5),
 * "FILE:NAME.FIELD" for a field of a struct, or "-" for standard input or output. Matrices are in
 * host memory, in either order. Failures leave a message on the context that names the file and the
 * line or byte. Long calls report to the context's progress callback, which can cancel them.
 * Destroy readers and writers before their context. Nothing depends on the process's locale.
 *
 * A reader or writer is used by one thread at a time, as its context is. Unless HDF5 is a
 * thread-safe build, the same holds for all MATLAB and HDF5 files together.
 *
 * Later releases may report values of these enumerations that are not listed here. Texts that are
 * for people (messages, notes, descriptions) may change. */
#ifndef STRIA_IO_H
#define STRIA_IO_H

#include "stria/cells.h"
#include "stria/context.h"
#include "stria/matrix.h"
#include "stria/source.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stria_format {
    STRIA_FORMAT_AUTO = 0, /* for a writer: by the path's extension */
    STRIA_FORMAT_MATRIX_MARKET = 1,
    STRIA_FORMAT_NPY = 2,
    STRIA_FORMAT_NPZ = 3, /* read only */
    STRIA_FORMAT_MAT = 4,
    STRIA_FORMAT_HDF5 = 5,
    STRIA_FORMAT_TEXT = 6, /* a row a line, as in CSV */
    STRIA_FORMAT_RAW = 7   /* elements and nothing else */
} stria_format;

/* How the elements follow each other in a file. */
typedef enum stria_order {
    STRIA_ORDER_ANY = 0,
    STRIA_ORDER_ROWS = 1,   /* row after row, as in C */
    STRIA_ORDER_COLUMNS = 2 /* column after column, as in Fortran */
} stria_order;

/* What reading a block costs. Every reader can give every block. */
typedef enum stria_access {
    STRIA_ACCESS_RANDOM = 1,     /* about the block's own size */
    STRIA_ACCESS_SEQUENTIAL = 2, /* the same for successive blocks of whole rows or columns, in the
                                    file's order; going back starts from the top of the file */
    STRIA_ACCESS_WHOLE = 3       /* a pass over the file for each block */
} stria_access;

/* The decimal mark of delimited text. */
typedef enum stria_decimal {
    STRIA_DECIMAL_AUTO = 0,
    STRIA_DECIMAL_POINT = 1,
    STRIA_DECIMAL_COMMA = 2,
    STRIA_DECIMAL_PREFER_COMMA = 3 /* as AUTO, but a comma where the file could mean either */
} stria_decimal;

/* What groups the digits of delimited text in threes. */
typedef enum stria_thousands {
    STRIA_THOUSANDS_AUTO = 0,
    STRIA_THOUSANDS_NONE = 1,
    STRIA_THOUSANDS_COMMA = 2,
    STRIA_THOUSANDS_POINT = 3,
    STRIA_THOUSANDS_SPACE = 4
} stria_thousands;

typedef enum stria_choice {
    STRIA_CHOICE_AUTO = 0,
    STRIA_CHOICE_YES = 1,
    STRIA_CHOICE_NO = 2
} stria_choice;

enum { STRIA_MOST_AXES = 8 };

/* The array in a file. Start from `{.size = sizeof(stria_array)}`.
 *
 * The shape is as NumPy shows it, whatever the order. Every array is read and written as a matrix:
 * a vector as one column, and otherwise with the last axis as its columns and all other axes, in
 * C's order, as its rows. So a shape of (count, m, n) is its matrices stacked on each other. */
typedef struct stria_array {
    size_t size;
    stria_format format;
    stria_type type; /* single precision stays single; integers and booleans are STRIA_DOUBLE */
    stria_order order;
    int axes; /* from 1 to STRIA_MOST_AXES; a scalar is read as a vector of one */
    int64_t shape[STRIA_MOST_AXES];

    /* Only a reader sets these, and a writer ignores them. */
    stria_access access;
    stria_decimal decimal; /* the mark that delimited text uses or its delimiter implies, or AUTO */
    char stored[96];       /* in words: "coordinate real symmetric", "big-endian int32" */
    char variable[256];    /* the variable of a container, or "" */
    char note[512];        /* what was skipped or assumed, for the user to see, or "" */
    int is_sparse;         /* nonzero if the file lists entries: see stria_reader_read_sparse() */
} stria_array;

/* The rows of the matrix that an array is read and written as. */
static inline int64_t stria_array_rows(const stria_array *array)
{
    int64_t rows = array->shape[0];

    for (int i = 1; i < array->axes - 1; i++)
        rows *= array->shape[i];
    return rows;
}

/* The columns of the matrix that an array is read and written as: 1 for a vector. */
static inline int64_t stria_array_cols(const stria_array *array)
{
    return array->axes > 1 ? array->shape[array->axes - 1] : 1;
}

/* A real matrix as compressed rows. Start from `{.size = sizeof(stria_sparse)}`.
 *
 * Row i has the entries k from starts[i] up to starts[i + 1], in increasing columns[k]. All count
 * from zero. */
typedef struct stria_sparse {
    size_t size;
    stria_type type; /* of `values` */
    int64_t rows, cols, entries;
    int64_t *starts; /* rows + 1 of them */
    int64_t *columns;
    void *values;
} stria_sparse;

typedef struct stria_reader stria_reader;
typedef struct stria_writer stria_writer;

/* Start from `{.size = sizeof(stria_read_options)}`: zero is the default of every other field. */
typedef struct stria_read_options {
    size_t size;
    stria_decimal decimal;

    /* With `raw_axes` above 0, a file of no known binary format is raw binary, unless it looks like
     * text and its name does not end in ".bin" or ".raw". The last length may be 0, for as much as
     * the file holds. `raw_type` is "float", "double" (also for NULL), "complex-float",
     * "complex-double", or a NumPy type such as "int32" or ">f8". A matrix needs `raw_order`. */
    int raw_axes;
    int64_t raw_shape[STRIA_MOST_AXES];
    const char *raw_type;
    stria_order raw_order;

    /* Called for each variable of a container while it is opened, even if none is then chosen.
     * The strings last for that call. Nothing in these options is used once the file is open. */
    void (*visit)(void *data, const char *variable, const char *description);
    void *visit_data;

    /* For delimited text, like `decimal`. Where the file leaves one of these open, it is refused.
     * A header or labels of text are skipped whatever they say. */
    stria_thousands thousands;
    stria_choice header; /* whether the first row of numbers names the columns */
    stria_choice labels; /* whether the first column of numbers names the rows */

    /* NULL, or a file that belongs with this one, as A does with B. The way that one writes its
     * numbers is evidence of what the other's commas and points mean. */
    const stria_reader *partner;

    /* 0, or the rows that the file must have as a right-hand side. They are evidence of a header.
     * As its columns may be any number, text that could be cut in two ways is then refused. */
    int64_t rhs_rows;
} stria_read_options;

/* A stable lower-case name: "matrix_market", "npy", "npz", "mat", "hdf5", "text" or "raw". */
STRIA_API const char *stria_format_name(stria_format format);

/* Reads a whole matrix or vector as `type`, or as the file's own type if that is 0. An array
 * of more axes is STRIA_BAD_FILE. The caller passes `matrix->data` to free(); after a failure it is
 * NULL. */
STRIA_API stria_status stria_read_matrix(stria_context *context, const char *path, stria_type type,
                                         stria_matrix *matrix);

/* Writes a matrix in the format that the path's extension names, whole or not at all. */
STRIA_API stria_status stria_write_matrix(stria_context *context, const char *path,
                                          stria_matrix matrix);

/* Opens a file, finds its format from its content, and reads its header; delimited text has none,
 * and is scanned once. A pipe is first copied to a temporary file. `options` may be NULL.
 *
 * A container with several numeric variables needs "FILE:NAME": without a name the result is
 * STRIA_BAD_ARGUMENT, and the message lists them. After a failure `*reader` is NULL. */
STRIA_API stria_status stria_reader_open(stria_context *context, const char *path,
                                         const stria_read_options *options, stria_reader **reader);

/* Fills `array`, whose `size` the caller has set. */
STRIA_API stria_status stria_reader_describe(stria_reader *reader, stria_array *array);

/* The path of another file that holds numbers of the array, as behind an HDF5 link or virtual
 * dataset, so that you need not write over it. `index` counts from zero; past the last it is NULL.
 * The path lasts as long as the reader. */
STRIA_API const char *stria_reader_linked_file(const stria_reader *reader, int64_t index);

/* Fills `matrix`, which has the array's rows and columns and any floating type. Reading is fastest
 * in the file's own order. Complex numbers need a complex matrix. Numbers are rounded to the type,
 * tiny ones to zero, but a finite one that is too large for it is an error. After a failure the
 * contents of `matrix` are unspecified. */
STRIA_API stria_status stria_reader_read(stria_reader *reader, stria_matrix matrix);

/* Likewise for the block whose first element is (row, col), counted from zero. */
STRIA_API stria_status stria_reader_read_block(stria_reader *reader, int64_t row, int64_t col,
                                               stria_matrix block);

/* Reads the nonzero entries of a real matrix in any format, as STRIA_FLOAT or STRIA_DOUBLE, or as
 * the file's own type if `type` is 0. Repeated entries are summed. Memory goes with the number of
 * entries and rows: no matrix is made dense. After a failure `matrix` holds nothing. */
STRIA_API stria_status stria_reader_read_sparse(stria_reader *reader, stria_type type,
                                                stria_sparse *matrix);

/* The same from a path. */
STRIA_API stria_status stria_read_sparse(stria_context *context, const char *path, stria_type type,
                                         stria_sparse *matrix);

/* Frees what one of those two allocated, and leaves a matrix of no rows. NULL is allowed. */
STRIA_API void stria_sparse_free(stria_sparse *matrix);

/* Goes through a file that has to be parsed or decompressed, keeping nothing, to find its faults.
 * Reading all of it finds them too, but a block may be given before a fault behind it shows. */
STRIA_API stria_status stria_reader_check(stria_reader *reader);

/* Every read fails with STRIA_BAD_FILE if the file's size or time of writing has changed since it
 * was opened. A writer that has mapped the file changes neither. To notice that too, call this
 * before your reads, and stria_reader_check_unchanged() after them. It reads the whole file. */
STRIA_API stria_status stria_reader_watch(stria_reader *reader);

/* Reads the whole file again, and gives STRIA_BAD_FILE if its checksum is not the one that
 * stria_reader_watch() took. */
STRIA_API stria_status stria_reader_check_unchanged(stria_reader *reader);

/* Makes the file a source for the calls of <stria/source.h>, of `type`, or of the file's own type
 * if that is 0. Of an array with more columns than rows, such as [A | B], the source is the leading
 * square. The caller sets `source->size`; the source is valid until the reader is destroyed.
 *
 * An uncompressed .npy or raw file of that very type is used as it is, in either order. Anything
 * else is staged: copied, within the context's memory budget, to a nameless file in its first
 * scratch folder. */
STRIA_API stria_status stria_reader_source(stria_reader *reader, stria_type type,
                                           stria_source *source);

/* The bytes of memory and of scratch disk that stria_reader_source() would take now. Both are 0 if
 * nothing has to be staged. It reads and writes nothing. */
STRIA_API stria_status stria_reader_plan_source(stria_reader *reader, stria_type type,
                                                int64_t *memory, int64_t *disk);

/* As stria_reader_source(), for the first `cols` columns of an array of any shape, as
 * stria_lstsq_source() takes them. A reader stages only one number of columns for each type. */
STRIA_API stria_status stria_reader_columns(stria_reader *reader, stria_type type, int64_t cols,
                                            stria_source *source);

/* As stria_reader_plan_source(), for stria_reader_columns(). */
STRIA_API stria_status stria_reader_plan_columns(stria_reader *reader, stria_type type,
                                                 int64_t cols, int64_t *memory, int64_t *disk);

/* Closes the file, and removes any staged copy. NULL is allowed. */
STRIA_API void stria_reader_destroy(stria_reader *reader);

/* Says whether a writer could make this file, leaving nothing behind: call it before long work.
 * `array` may be NULL if the shape is not yet known. */
STRIA_API stria_status stria_check_output(stria_context *context, const char *path,
                                          const stria_array *array);

/* Starts a file for `array`. Nothing appears under `path`, and an older file there is untouched,
 * until stria_writer_commit() succeeds. A pipe or a device is written to directly.
 *
 * Only .npy, HDF5 and raw binary take more than two axes. Those arrays go by rows, and most formats
 * dictate their order too, so on return `array->format` and `array->order` say what will
 * be written. After a failure `*writer` is NULL. */
STRIA_API stria_status stria_writer_open(stria_context *context, const char *path,
                                         stria_array *array, stria_writer **writer);

/* Adds the next whole rows, or for STRIA_ORDER_COLUMNS the next whole columns. `block` has the
 * array's type, and either order in memory. After a failure the writer can only be destroyed. */
STRIA_API stria_status stria_writer_append(stria_writer *writer, stria_matrix block);

/* Appends all of a reader's array, in blocks that fit the context's memory budget, as the writer's
 * type. It fails if the input changes meanwhile, even through a memory map. The two have one
 * context. After a failure the writer can only be destroyed. */
STRIA_API stria_status stria_writer_copy(stria_writer *writer, stria_reader *reader);

/* Once every element has been appended, flushes the file to the disk and gives it its name. */
STRIA_API stria_status stria_writer_commit(stria_writer *writer);

/* Discards the file unless it was committed. NULL is allowed. */
STRIA_API void stria_writer_destroy(stria_writer *writer);

/* Files of coupled cells. The context is the stepper's own. */

/* Connects a network by the file's matrix, whose entry (i, j) is the weight from node j to node i.
 * A sparse file stays sparse, and so does any other that is at least three quarters zeros. */
STRIA_API stria_status stria_reader_connect(stria_reader *reader, stria_cells *cells);

/* Writes the stepper's model, options, clock, parameters and states to a file that ends in ".npz",
 * whole or not at all. Of the edges it holds only a checksum. See docs/cells-file.md. */
STRIA_API stria_status stria_save_cells(stria_context *context, stria_cells *cells,
                                        const char *path);

/* Says whether that file could be made, leaving nothing behind: call it before long work. */
STRIA_API stria_status stria_check_save_cells(stria_context *context, const char *path);

/* Fills `options`, whose `size` the caller has set, with those of a saved state. Unless `model` is
 * NULL, a state of another model is refused. */
STRIA_API stria_status stria_read_cells_options(stria_context *context, const char *path,
                                                const stria_model *model,
                                                stria_cells_options *options);

/* Gives the stepper the clock, parameters and states of the file. With the saved options and the
 * same edges, it then continues as the saved one would have, bit for bit on the same device.
 *
 * A file that is damaged, or has another model or shape, is STRIA_BAD_FILE and changes nothing.
 * Models are the same if their texts differ only in layout and comments. A stepper that has other
 * edges than the saved one had is STRIA_BAD_ARGUMENT: to change them, connect after loading. */
STRIA_API stria_status stria_load_cells(stria_context *context, stria_cells *cells,
                                        const char *path);

#ifdef __cplusplus
}
#endif

#endif
