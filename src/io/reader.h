/* The formats, and what each sees of a reader. */
#ifndef STRIA_IO_READER_H
#define STRIA_IO_READER_H

#include "base/file.h"
#include "io/common/arguments.h"
#include "io/common/window.h"
#include "io/stream/input.h"
#include "io/stream/stream.h"

typedef struct format_ops {
    size_t state_size;                  /* of the reader's `state`, which starts as zeros */
    bool (*open)(stria_reader *reader); /* describes the file in `array` */
    /* Fills a window. An empty one at the far corner asks only that the file be checked. */
    bool (*read)(stria_reader *reader, window w);
    void (*close)(void *state);    /* even after a failed `open`; or NULL */
    const struct write_ops *write; /* or NULL */
} format_ops;

extern const format_ops market_format, npy_format, npz_format, raw_format, table_format;

/* HDF5 and matio bring some forty libraries with them, which would slow every start. So these two
 * are in a module beside libstria_io, which lacks one if its library was not found. */
STRIA_API extern const format_ops stria_io_hdf5_format, stria_io_mat_format;

/* NULL after a failure that names the missing library. */
const format_ops *load_format(file_call *call, stria_format format);

/* A staged copy of the matrix. It is open if it has a path. */
typedef struct staged_file {
    int descriptor;
    descriptor_path path;
    int64_t cols;
} staged_file;

struct stria_reader {
    file_call call;
    input_file file;
    stream *bytes;              /* of the file, decompressed */
    stria_read_options options; /* valid while it is being opened */
    stria_array array;
    char delimiter;        /* between the columns of text, or 0 */
    int64_t maybe_names;   /* in a first row that was read as data, but could be a header; or 0 */
    int64_t doubtful_line; /* of text that could be written for decimal commas; or 0 */
    char annotation[256];  /* the first thing in a container that is no variable, in words; or "" */
    descriptor_path own_path;
    staged_file copies[4]; /* one for each floating type */
    const format_ops *format;
    void *state;
};

/* A reader whose call has the status of opening the file, or NULL if memory runs out. */
stria_reader *create_reader(stria_context *context, const char *path,
                            const stria_read_options *options);

/* Whether files of the format hold named variables. */
static inline bool is_container(stria_format format)
{
    return format == STRIA_FORMAT_NPZ || format == STRIA_FORMAT_MAT || format == STRIA_FORMAT_HDF5;
}

/* Sets the array's shape from that in a file, if it is within the limits. */
bool set_shape(stria_reader *reader, int axes, const int64_t *shape);

/* Adds a remark for the user to the array's note. */
void add_note(stria_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/* Memory for the whole matrix in the file's order, for the caller to free. */
bool allocate_whole(stria_reader *reader, stria_type type, stria_matrix *matrix);

/* blocks.c. `part` has the shape and the type of the first columns, which are read `step` lines at
 * a time: rows or columns, by `order`. A block has no gaps, and is in the file's own order. */
typedef bool take_block_fn(void *data, window block);
bool read_in_blocks(stria_reader *reader, stria_matrix part, stria_order order, int64_t step,
                    take_block_fn *take, void *data);

/* The same with the `step` that the first gives, and failing if the file changes in any way. */
int64_t lines_in_block(const stria_reader *reader, stria_matrix part, stria_order order);
bool copy_in_blocks(stria_reader *reader, const char *stage, stria_matrix part, stria_order order,
                    take_block_fn *take, void *data);

/* Finds the format from the content, and opens it. */
bool open_any_format(stria_reader *reader);

#endif
