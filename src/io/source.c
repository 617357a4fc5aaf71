/* A file as a source for the solver: as it is, or through a copy in the solver's form. */
#include "io/binary/dense.h"
#include "io/stream/output.h"

#include <unistd.h>

/* Larger blocks gain nothing where each costs only its own size. */
enum { STREAMING_BYTES = 8 << 20 };

/* `part` has the shape and the type of the source, and no data. */
static bool check_request(stria_reader *reader, stria_matrix part)
{
    const stria_array *array = &reader->array;
    file_call *call = &reader->call;

    call->status = STRIA_OK;
    if (!is_floating(part.type))
        return fail(call, STRIA_BAD_ARGUMENT, "type cannot be %d", part.type);
    if (is_complex(array->type) && !is_complex(part.type))
        return fail(call, STRIA_BAD_ARGUMENT, "its numbers are complex, but the type is real");
    if (!check_is_matrix(call, array))
        return false;
    if (part.cols < 0 || part.cols > stria_array_cols(array))
        return malformed(call, "it is %" PRId64 " x %" PRId64 ", %s", part.rows,
                         stria_array_cols(array),
                         part.cols == part.rows ? "not square" : "without the columns asked for");

    const staged_file *copy = &reader->copies[part.type - STRIA_FLOAT];
    if (copy->path.text[0] && copy->cols != part.cols)
        return fail(call, STRIA_BAD_ARGUMENT, "it is a source of %" PRId64 " columns already",
                    copy->cols);
    return true;
}

/* Where the part's elements begin, if the file has them in the solver's form; or else -1. */
static int64_t offset_in_place(const stria_reader *reader, stria_matrix part)
{
    const stria_array *array = &reader->array;
    const dense_body *body = reader->state;
    const dtype wanted = dtype_of(part.type);

    if (array->format != STRIA_FORMAT_NPY && array->format != STRIA_FORMAT_RAW)
        return -1;

    const bool is_native = !body->bytes->source && body->stored.kind == wanted.kind &&
                           body->stored.size == wanted.size && !body->stored.swapped;
    const bool has_gaps =
        body->gap != 0 || (array->order == STRIA_ORDER_ROWS && stria_array_cols(array) > part.cols);
    return is_native && !has_gaps && body->start % wanted.size == 0 ? body->start : -1;
}

/* A line is a row or a column, in the file's order. */
static int64_t line_bytes(const stria_reader *reader, stria_matrix part)
{
    return as_lines(part, reader->array.order).cols * element_size(part);
}

/* Rows or columns in a block, and at least one. Without a budget, some memory is left to others. */
static int64_t lines_in_block(const stria_reader *reader, stria_matrix part)
{
    stria_options options = {.size = sizeof options};
    int64_t bytes = stria_available_memory(reader->call.context, STRIA_DEVICE_CPU);

    if (stria_get_options(reader->call.context, &options) != STRIA_OK || bytes != options.memory)
        bytes = bytes / 4 * 3;
    if (reader->array.access != STRIA_ACCESS_WHOLE)
        bytes = least(bytes, STREAMING_BYTES);
    return greatest(least(bytes / greatest(line_bytes(reader, part), 1),
                          as_lines(part, reader->array.order).rows),
                    1);
}

static bool check_resources(stria_reader *reader, stria_matrix part, int descriptor)
{
    const int64_t line = line_bytes(reader, part);
    const int64_t memory = stria_available_memory(reader->call.context, STRIA_DEVICE_CPU);
    const int64_t copy = bytes_in(part);
    const int64_t unused = free_space(path_of(descriptor).text);

    if (line > memory)
        return fail(&reader->call, STRIA_OUT_OF_MEMORY,
                    "one row or column takes %" PRId64 " bytes, and %" PRId64 " are available",
                    line, memory);
    return copy <= unused ||
           fail(&reader->call, STRIA_IO_ERROR,
                "its copy in the scratch folder takes %" PRId64 " bytes, and %" PRId64 " are free",
                copy, unused);
}

static bool write_lines(void *descriptor, window lines)
{
    return write_fully(lines.call, *(int *)descriptor, lines.block.data, bytes_in(lines.block)) ||
           fail_system(lines.call, STRIA_IO_ERROR, "write its copy in the scratch folder");
}

static bool copy_lines(stria_reader *reader, stria_matrix part, int descriptor)
{
    const bool is_sound =
        read_in_lines(reader, part, lines_in_block(reader, part), write_lines, &descriptor);

    /* A checksum comes at the end of the file, which the first columns do not reach. */
    const bool stops_short = reader->array.access == STRIA_ACCESS_SEQUENTIAL &&
                             stria_array_cols(&reader->array) > part.cols;
    return is_sound && (!stops_short || stria_reader_check(reader) == STRIA_OK);
}

/* A descriptor of the copy, or -1 after a failure. */
static int stage(stria_reader *reader, stria_matrix part)
{
    file_call *call = &reader->call;
    int descriptor = -1;

    if (!succeeded(call, stria_open_scratch(call->context, &descriptor)))
        return -1;
    call->stage = "staging";

    const bool is_copied =
        check_resources(reader, part, descriptor) && watch_input(call, &reader->file) &&
        copy_lines(reader, part, descriptor) && check_unchanged(call, &reader->file, true);
    call->stage = "reading";
    if (is_copied)
        return descriptor;
    close(descriptor);
    return -1;
}

static bool needs_staging(const stria_reader *reader, stria_matrix part)
{
    return offset_in_place(reader, part) < 0 &&
           !reader->copies[part.type - STRIA_FLOAT].path.text[0];
}

static stria_matrix first_columns(const stria_reader *reader, stria_type type, int64_t cols)
{
    return shape_of(type ? type : reader->array.type, stria_array_rows(&reader->array), cols);
}

stria_status stria_reader_columns(stria_reader *reader, stria_type type, int64_t cols,
                                  stria_source *source)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    stria_source made = {.size = sizeof made};
    const stria_matrix part = first_columns(reader, type, cols);
    if (!check_request(reader, part) || !copy_sized(&reader->call, "source", source, &made))
        return reader->call.status;

    staged_file *copy = &reader->copies[part.type - STRIA_FLOAT];
    if (needs_staging(reader, part)) {
        copy->descriptor = stage(reader, part);
        if (copy->descriptor < 0)
            return reader->call.status;
        copy->cols = cols;
        copy->path = path_of(copy->descriptor);
    }
    reader->own_path = path_of(reader->file.descriptor);
    made.type = part.type;
    made.n = cols;
    made.name = reader->file.name;
    made.origin = reader->own_path.text;
    made.path = copy->path.text[0] ? copy->path.text : made.origin;
    made.offset = greatest(offset_in_place(reader, part), 0);
    made.row_major = reader->array.order == STRIA_ORDER_ROWS;
    copy_sized(&reader->call, "source", source, &made);
    return reader->call.status;
}

stria_status stria_reader_plan_columns(stria_reader *reader, stria_type type, int64_t cols,
                                       int64_t *memory, int64_t *disk)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;
    if (!memory || !disk)
        return stria_fail(reader->call.context, STRIA_BAD_ARGUMENT, "%s is NULL",
                          memory ? "disk" : "memory");
    *memory = *disk = 0;
    const stria_matrix part = first_columns(reader, type, cols);
    if (check_request(reader, part) && needs_staging(reader, part)) {
        *memory = lines_in_block(reader, part) * line_bytes(reader, part);
        *disk = bytes_in(part);
    }
    return reader->call.status;
}

static int64_t side_of_square(const stria_reader *reader)
{
    return reader ? stria_array_rows(&reader->array) : 0;
}

stria_status stria_reader_source(stria_reader *reader, stria_type type, stria_source *source)
{
    return stria_reader_columns(reader, type, side_of_square(reader), source);
}

stria_status stria_reader_plan_source(stria_reader *reader, stria_type type, int64_t *memory,
                                      int64_t *disk)
{
    return stria_reader_plan_columns(reader, type, side_of_square(reader), memory, disk);
}
