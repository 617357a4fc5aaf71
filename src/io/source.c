/* A file as a source for the solver: as it is, or through a copy in the solver's form. */
#include "io/binary/dense.h"
#include "io/stream/output.h"

#include <unistd.h>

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

    if (array->format != STRIA_FORMAT_NPY && array->format != STRIA_FORMAT_RAW)
        return -1;

    const bool is_ready = !body->bytes->source && is_native(body->stored, part.type);
    const bool has_gaps =
        body->gap != 0 || (array->order == STRIA_ORDER_ROWS && stria_array_cols(array) > part.cols);
    return is_ready && !has_gaps && body->start % body->stored.size == 0 ? body->start : -1;
}

static bool write_block(void *descriptor, window w)
{
    return write_fully(w.call, *(int *)descriptor, w.block.data, bytes_in(w.block)) ||
           fail_system(w.call, STRIA_IO_ERROR, "write its copy in the scratch folder");
}

static bool stage(stria_reader *reader, stria_matrix part, staged_file *copy)
{
    file_call *call = &reader->call;
    int descriptor = -1;

    if (!succeeded(call, stria_open_scratch(call->context, &descriptor)))
        return false;

    const int64_t unused = free_space(path_of(descriptor).text);
    if (bytes_in(part) > unused)
        record_failure(call, STRIA_IO_ERROR,
                       "its copy in the scratch folder takes %" PRId64 " bytes, and %" PRId64
                       " are free",
                       bytes_in(part), unused);
    else if (copy_in_blocks(reader, "staging", part, reader->array.order, write_block, &descriptor))
        *copy = (staged_file){descriptor, path_of(descriptor), part.cols};
    if (call->status != STRIA_OK)
        close(descriptor);
    return call->status == STRIA_OK;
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
    if (needs_staging(reader, part) && !stage(reader, part, copy))
        return reader->call.status;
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
        *memory = lines_in_block(reader, part, reader->array.order) *
                  as_lines(part, reader->array.order).cols * element_size(part);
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
