/* A whole file, a block of rows or columns at a time, within the memory budget. */
#include "io/reader.h"
#include "io/writer.h"

#include <stdlib.h>

/* Larger blocks gain nothing where each costs only its own size. Across a file's order, they make
 * the reads longer. */
enum { STREAMING_BYTES = 8 << 20, CROSSING_BYTES = 32 << 20 };

/* Without a budget, some memory is left to others. */
int64_t lines_in_block(const stria_reader *reader, stria_matrix part, stria_order order)
{
    const stria_array *array = &reader->array;
    const stria_matrix all = as_lines(part, order);
    stria_options options = {.size = sizeof options};
    int64_t bytes = stria_available_memory(reader->call.context, STRIA_DEVICE_CPU);

    if (stria_get_options(reader->call.context, &options) != STRIA_OK || bytes != options.memory)
        bytes = bytes / 4 * 3;
    if (array->access != STRIA_ACCESS_WHOLE && array->order == order)
        bytes = least(bytes, STREAMING_BYTES);
    else if (array->access == STRIA_ACCESS_RANDOM)
        bytes = least(bytes, CROSSING_BYTES);
    return greatest(least(bytes / greatest(all.cols * element_size(all), 1), all.rows), 1);
}

bool read_in_blocks(stria_reader *reader, stria_matrix part, stria_order order, int64_t step,
                    take_block_fn *take, void *data)
{
    const stria_matrix all = as_lines(part, order);
    file_call *call = &reader->call;
    void *buffer = allocate_large(call, least(step, all.rows) * all.cols * element_size(all));
    bool is_sound = buffer != NULL;

    for (int64_t done = 0; is_sound && done < all.rows && all.cols > 0; done += step) {
        const int64_t count = least(step, all.rows - done);
        window w =
            along_lines((window){call, shape_of(all.type, count, all.cols), done, 0, NULL}, order);

        w.block = packed_in(buffer, all.type, w.block.rows, w.block.cols, reader->array.order);
        call->overall = step < all.rows ? (double)(2 * done + count) / (double)(2 * all.rows) : 0;
        is_sound = report_progress(call, 0, 0) &&
                   stria_reader_read_block(reader, w.row, w.col, w.block) == STRIA_OK &&
                   take(data, w);
    }
    call->overall = 0;
    free(buffer);

    /* A checksum comes at the end of the file, which the first columns do not reach. */
    const bool stops_short = reader->array.access == STRIA_ACCESS_SEQUENTIAL &&
                             stria_array_cols(&reader->array) > part.cols;
    return is_sound &&
           ((!stops_short && !is_empty(part)) || stria_reader_check(reader) == STRIA_OK);
}

bool copy_in_blocks(stria_reader *reader, const char *stage, stria_matrix part, stria_order order,
                    take_block_fn *take, void *data)
{
    file_call *call = &reader->call;
    const int64_t line = is_empty(part) ? 0 : as_lines(part, order).cols * element_size(part);
    const int64_t memory = stria_available_memory(call->context, STRIA_DEVICE_CPU);

    if (line > memory)
        return fail(call, STRIA_OUT_OF_MEMORY,
                    "one row or column takes %" PRId64 " bytes, and %" PRId64 " are available",
                    line, memory);
    call->stage = stage;

    const bool is_copied =
        watch_input(call, &reader->file) &&
        read_in_blocks(reader, part, order, lines_in_block(reader, part, order), take, data) &&
        check_unchanged(call, &reader->file, true);
    call->stage = "reading";
    return is_copied;
}

/* The writer's progress is that of the whole copy. */
static bool append_block(void *data, window w)
{
    stria_writer *writer = data;

    writer->call.stage = w.call->stage;
    writer->call.overall = w.call->overall;
    return stria_writer_append(writer, w.block) == STRIA_OK;
}

stria_status stria_writer_copy(stria_writer *writer, stria_reader *reader)
{
    if (!writer || !reader)
        return STRIA_BAD_ARGUMENT;

    const stria_matrix all = shape_of(writer->array.type, stria_array_rows(&reader->array),
                                      stria_array_cols(&reader->array));
    reader->call.status = STRIA_OK;
    writer->is_closed |=
        !copy_in_blocks(reader, "converting", all, writer->array.order, append_block, writer);
    return reader->call.status == STRIA_OK ? writer->call.status : reader->call.status;
}
