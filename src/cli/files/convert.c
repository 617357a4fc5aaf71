/* stria convert */
#include "cli/matrix_file.h"
#include "cli/progress.h"

/* Large enough for long reads across a file's order. */
enum { STREAMING_BYTES = 32 << 20 };

typedef struct conversion {
    matrix_file from;
    stria_array to;
    stria_writer *writer;
    int64_t lines, length; /* the output's rows or columns, and the elements in each */
    int64_t step;          /* lines in a block */
} conversion;

/* Where each block costs a pass over the input, blocks are as large as memory allows. */
static stria_status choose_step(run *self, conversion *work)
{
    const stria_array *from = &work->from.array;
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);
    const int64_t line_bytes = work->length * (int64_t)stria_type_size(from->type);
    const bool streams = from->access == STRIA_ACCESS_RANDOM ||
                         (from->access == STRIA_ACCESS_SEQUENTIAL && from->order == work->to.order);
    int64_t bytes = self->given.options.memory ? available : available / 4 * 3;

    if (line_bytes > available)
        return stria_fail(self->context, STRIA_OUT_OF_MEMORY,
                          "%s: one row or column takes %s, and %s of memory may be used",
                          work->from.name, format_size((double)line_bytes).text,
                          format_size((double)available).text);
    if (streams && bytes > STREAMING_BYTES)
        bytes = STREAMING_BYTES;
    work->step = least(greatest(bytes / line_bytes, 1), work->lines);
    return STRIA_OK;
}

static stria_status copy_blocks(run *self, conversion *work)
{
    const bool by_rows = work->to.order == STRIA_ORDER_ROWS;
    stria_matrix *block = &work->from.matrix;
    int64_t *lines = by_rows ? &block->rows : &block->cols;
    stria_status status =
        allocate_matrix(self, work->from.name, work->to.type, by_rows ? work->step : work->length,
                        by_rows ? work->length : work->step, work->from.array.order, block);

    for (int64_t done = 0; status == STRIA_OK && done < work->lines; done += *lines) {
        *lines = least(work->step, work->lines - done);
        if (work->step < work->lines)
            set_overall_progress("converting", (double)done / (double)work->lines);
        status = stria_reader_read_block(work->from.reader, by_rows ? done : 0, by_rows ? 0 : done,
                                         *block);
        if (status == STRIA_OK)
            status = stria_writer_append(work->writer, *block);
    }
    return status;
}

static stria_status copy_array(run *self, conversion *work)
{
    const stria_array *to = &work->to;
    const bool by_rows = to->order == STRIA_ORDER_ROWS;

    work->lines = by_rows ? stria_array_rows(to) : stria_array_cols(to);
    work->length = by_rows ? stria_array_cols(to) : stria_array_rows(to);
    if (work->lines == 0 || work->length == 0)
        return stria_reader_check(work->from.reader);

    const stria_status status = choose_step(self, work);
    return status == STRIA_OK ? copy_blocks(self, work) : status;
}

static void summarize(run *self, const stria_array *to, const char *path)
{
    const bool by_rows = to->order == STRIA_ORDER_ROWS;

    add_text(self->fields, "output", path);
    add_array_fields(self->fields, to);
    if (!wants_summary(self) || is_standard_output(path))
        return;
    printf("Wrote %s: %s, %s", path, format_shape(to).text, type_name(to->type));
    if (to->format == STRIA_FORMAT_RAW)
        printf(", %s order", by_rows ? "row" : "column");
    printf("\n");
}

static stria_status convert(run *self)
{
    const arguments *given = &self->given;
    const char *path = given->output ? given->output : given->operands[1];
    conversion work = {0};

    if (!path || (given->output && given->operands[1]))
        return bad_usage(self, "convert takes one input and one output: stria convert IN OUT");

    stria_status status = check_matrix_output(self, path);
    if (status == STRIA_OK)
        status = open_matrix_file(self, given->operands[0], &given->reading, &work.from);
    if (status == STRIA_OK)
        status = check_not_linked(self, path, work.from.reader);
    if (is_standard_output(path))
        yield_terminal();
    work.to = work.from.array;
    work.to.format = STRIA_FORMAT_AUTO;
    if (given->reading.raw_order != STRIA_ORDER_ANY)
        work.to.order = given->reading.raw_order;
    if (status == STRIA_OK)
        status = stria_writer_open(self->context, path, &work.to, &work.writer);
    if (status == STRIA_OK)
        status = stria_reader_watch(work.from.reader);
    if (status == STRIA_OK)
        status = copy_array(self, &work);
    if (status == STRIA_OK)
        status = stria_reader_check_unchanged(work.from.reader);
    if (status == STRIA_OK)
        status = stria_writer_commit(work.writer);
    if (status == STRIA_OK)
        summarize(self, &work.to, path);
    stria_writer_destroy(work.writer);
    close_matrix_file(&work.from);
    return status;
}

const subcommand convert_command = {
    .name = "convert",
    .usage = "IN OUT",
    .summary = "write a matrix in another format",
    .details =
        "OUT's extension names its format, and - prints text. The matrix passes through\n"
        "in blocks, so it need not fit in memory. --order also sets that of .npy and .bin.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 2,
    .perform = convert,
};
