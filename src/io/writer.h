/* What a format sees of a writer. */
#ifndef STRIA_IO_WRITER_H
#define STRIA_IO_WRITER_H

#include "io/common/arguments.h"
#include "io/common/window.h"
#include "io/stream/output.h"

/* Only `append` is required. */
typedef struct write_ops {
    stria_order order; /* that the format dictates, or ANY */
    bool takes_any_axes;
    bool (*begin)(stria_writer *writer);
    /* The rows of `lines` are the file's next rows or columns, from `lines_done` on. */
    bool (*append)(stria_writer *writer, stria_matrix lines);
    bool (*finish)(stria_writer *writer);
} write_ops;

struct stria_writer {
    file_call call;
    char *path;           /* without the variable */
    const char *variable; /* for formats that name their arrays */
    char delimiter;       /* of text */
    bool is_compressed;
    const write_ops *ops;
    stria_array array;
    output_file file;
    int64_t lines_done;
    bool is_closed; /* committed, or failed */
    void *memory;   /* the format's own, freed with the writer */
};

extern const write_ops npy_writer, raw_writer, market_writer, table_writer;

/* Sets the path, variable, delimiter, compression and format from the caller's path. */
bool choose_destination(stria_writer *writer, const char *path);

/* Fails if replacing the file at `path` could lose a variable or an attribute. It may hold
 * `variable`, and others beside it only if that `marks_own_file`. */
bool check_replaceable(file_call *call, const char *path, const char *variable,
                       bool marks_own_file);

/* An `append` that writes the elements as they are in memory. */
bool append_binary(stria_writer *writer, stria_matrix lines);

static inline int64_t byte_count(const stria_array *array)
{
    return element_count(array) * (int64_t)stria_type_size(array->type);
}

#endif
