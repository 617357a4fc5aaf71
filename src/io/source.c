/* A file as a source for the solver: as it is, or through a copy in the solver's form. */
#include "io/binary/dense.h"

#include <stdlib.h>
#include <unistd.h>

/* Larger blocks gain nothing where each costs only its own size. */
enum { STREAMING_BYTES = 8 << 20 };

static bool check_request(stria_reader *reader, stria_type type)
{
    const stria_array *array = &reader->array;
    job *work = &reader->work;

    work->status = STRIA_OK;
    if (!is_floating(type))
        return fail(work, STRIA_BAD_ARGUMENT, "type cannot be %d", type);
    if (is_complex(array->type) && !is_complex(type))
        return fail(work, STRIA_BAD_ARGUMENT, "its numbers are complex, but the type is real");
    if (!check_is_matrix(work, array))
        return false;
    if (stria_array_cols(array) < stria_array_rows(array))
        return malformed(work, "it is %" PRId64 " x %" PRId64 ", not square",
                         stria_array_rows(array), stria_array_cols(array));
    return true;
}

/* Where the square's elements begin, if the file has them in the solver's form; or else -1. */
static int64_t offset_in_place(const stria_reader *reader, stria_type type)
{
    const stria_array *array = &reader->array;
    const dense_body *body = reader->state;
    const encoding wanted = encoding_of(type);

    if (array->format != STRIA_FORMAT_NPY && array->format != STRIA_FORMAT_RAW)
        return -1;

    const bool is_native = !body->bytes->source && body->stored.kind == wanted.kind &&
                           body->stored.size == wanted.size && !body->stored.swapped;
    const bool has_gaps = body->gap != 0 || (array->order == STRIA_ORDER_ROWS &&
                                             stria_array_cols(array) > stria_array_rows(array));
    return is_native && !has_gaps && body->start % wanted.size == 0 ? body->start : -1;
}

static int64_t line_bytes(const stria_reader *reader, stria_type type)
{
    return stria_array_rows(&reader->array) * (int64_t)stria_type_size(type);
}

/* Rows or columns in a block, and at least one. Without a budget, some memory is left to others. */
static int64_t lines_in_block(const stria_reader *reader, stria_type type)
{
    stria_options options = {.size = sizeof options};
    int64_t bytes = stria_available_memory(reader->work.context, STRIA_DEVICE_CPU);

    if (stria_get_options(reader->work.context, &options) != STRIA_OK || bytes != options.memory)
        bytes = bytes / 4 * 3;
    if (reader->array.access != STRIA_ACCESS_WHOLE)
        bytes = smaller(bytes, STREAMING_BYTES);
    return larger(
        smaller(bytes / larger(line_bytes(reader, type), 1), stria_array_rows(&reader->array)), 1);
}

static bool check_room(stria_reader *reader, stria_type type, int descriptor)
{
    const int64_t line = line_bytes(reader, type);
    const int64_t memory = stria_available_memory(reader->work.context, STRIA_DEVICE_CPU);
    const int64_t copy = line * stria_array_rows(&reader->array);
    const int64_t unused = free_space(descriptor);

    if (line > memory)
        return fail(&reader->work, STRIA_OUT_OF_MEMORY,
                    "one row or column takes %" PRId64 " bytes, and %" PRId64 " are available",
                    line, memory);
    return copy <= unused ||
           fail(&reader->work, STRIA_IO_ERROR,
                "its copy in the scratch folder takes %" PRId64 " bytes, and %" PRId64 " are free",
                copy, unused);
}

static bool copy_lines(stria_reader *reader, stria_type type, int descriptor)
{
    const int64_t n = stria_array_rows(&reader->array);
    const int64_t step = lines_in_block(reader, type);
    const bool by_rows = reader->array.order == STRIA_ORDER_ROWS;
    job *work = &reader->work;
    void *buffer = allocate_large(work, step * line_bytes(reader, type));
    bool is_sound = buffer != NULL;

    for (int64_t done = 0; is_sound && done < n; done += step) {
        const int64_t count = smaller(step, n - done);
        const stria_matrix lines = packed(buffer, type, count, n, STRIA_ORDER_ROWS);

        work->overall = step < n ? (double)(2 * done + count) / (double)(2 * n) : 0;
        is_sound = proceed(work, 0, 0) &&
                   stria_reader_read_block(reader, by_rows ? done : 0, by_rows ? 0 : done,
                                           by_rows ? lines : transposed(lines)) == STRIA_OK &&
                   (write_fully(work, descriptor, buffer, count * line_bytes(reader, type)) ||
                    fail_system(work, STRIA_IO_ERROR, "write its copy in the scratch folder"));
    }
    free(buffer);

    /* A checksum comes at the end of the file, which a leading square does not reach. */
    const bool stops_short =
        reader->array.access == STRIA_ACCESS_SEQUENTIAL && stria_array_cols(&reader->array) > n;
    return is_sound && (!stops_short || stria_reader_check(reader) == STRIA_OK);
}

/* A descriptor of the copy, or -1 after a failure. */
static int stage(stria_reader *reader, stria_type type)
{
    job *work = &reader->work;
    int descriptor = -1;
    const stria_status status = stria_open_scratch(work->context, &descriptor);

    if (status != STRIA_OK) {
        record_failure(work, status, "%s", stria_message(work->context));
        return -1;
    }
    work->stage = "staging";

    const bool is_copied =
        check_room(reader, type, descriptor) && copy_lines(reader, type, descriptor);
    work->stage = "reading";
    work->overall = 0;
    if (is_copied)
        return descriptor;
    close(descriptor);
    return -1;
}

static bool needs_staging(const stria_reader *reader, stria_type type)
{
    return offset_in_place(reader, type) < 0 && !reader->copies[type - STRIA_FLOAT].path.text[0];
}

stria_status stria_reader_source(stria_reader *reader, stria_type type, stria_source *source)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    stria_source made = {.size = sizeof made};
    type = type ? type : reader->array.type;
    if (!check_request(reader, type) || !copy_sized(&reader->work, "source", source, &made))
        return reader->work.status;

    staged_file *copy = &reader->copies[type - STRIA_FLOAT];
    if (needs_staging(reader, type)) {
        copy->descriptor = stage(reader, type);
        if (copy->descriptor < 0)
            return reader->work.status;
        copy->path = path_of(copy->descriptor);
    }
    reader->own_path = path_of(reader->file.descriptor);
    made.type = type;
    made.n = stria_array_rows(&reader->array);
    made.name = reader->file.name;
    made.origin = reader->own_path.text;
    made.path = copy->path.text[0] ? copy->path.text : made.origin;
    made.offset = larger(offset_in_place(reader, type), 0);
    made.row_major = reader->array.order == STRIA_ORDER_ROWS;
    copy_sized(&reader->work, "source", source, &made);
    return reader->work.status;
}

stria_status stria_reader_plan_source(stria_reader *reader, stria_type type, int64_t *memory,
                                      int64_t *disk)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;
    if (!memory || !disk)
        return stria_fail(reader->work.context, STRIA_BAD_ARGUMENT, "%s is NULL",
                          memory ? "disk" : "memory");
    *memory = *disk = 0;
    type = type ? type : reader->array.type;
    if (check_request(reader, type) && needs_staging(reader, type)) {
        *memory = lines_in_block(reader, type) * line_bytes(reader, type);
        *disk = stria_array_rows(&reader->array) * line_bytes(reader, type);
    }
    return reader->work.status;
}
