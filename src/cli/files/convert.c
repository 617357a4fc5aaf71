/* stria convert */
#include "cli/matrix_file.h"
#include "cli/progress.h"

/* Large enough for long reads across a file's order. */
enum { STREAMING_BYTES = 32 << 20 };

/* Rows or columns in a block. Where each block costs a pass over the input, blocks are as large as
 * memory allows. */
static int64_t choose_step(run *self, const matrix_file *file, stria_order order, int64_t length)
{
    const stria_array *from = &file->array;
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);
    const int64_t line_bytes = length * (int64_t)stria_type_size(from->type);
    const bool streams = from->access == STRIA_ACCESS_RANDOM ||
                         (from->access == STRIA_ACCESS_SEQUENTIAL && from->order == order);
    const int64_t bytes = self->given.options.memory ? available : available / 4 * 3;

    if (line_bytes > available)
        fail_run(self, STRIA_OUT_OF_MEMORY,
                 "%s: one row or column takes %s, and %s of memory may be used", file->name,
                 format_size((double)line_bytes).text, format_size((double)available).text);
    return greatest((streams ? least(bytes, STREAMING_BYTES) : bytes) / line_bytes, 1);
}

/* A line is a row or a column, in the output's order. */
static void copy_lines(run *self, const matrix_file *from, const stria_array *to,
                       stria_writer *writer)
{
    const bool by_rows = to->order == STRIA_ORDER_ROWS;
    const int64_t lines = by_rows ? stria_array_rows(to) : stria_array_cols(to);
    const int64_t length = by_rows ? stria_array_cols(to) : stria_array_rows(to);
    const int64_t step = least(choose_step(self, from, to->order, length), lines);
    stria_matrix block = allocate_matrix(self, from->name, to->type, by_rows ? step : length,
                                         by_rows ? length : step, from->array.order);
    int64_t *count = by_rows ? &block.rows : &block.cols;

    for (int64_t done = 0; done < lines; done += *count) {
        *count = least(step, lines - done);
        if (step < lines)
            set_overall_progress("converting", (double)done / (double)lines);
        require(self, stria_reader_read_block(from->reader, by_rows ? done : 0, by_rows ? 0 : done,
                                              block));
        require(self, stria_writer_append(writer, block));
    }
}

static void summarize(run *self, const stria_array *to, const char *path)
{
    const char *order = to->order == STRIA_ORDER_ROWS ? ", row order" : ", column order";

    add_text(self->fields, "output", path);
    add_array_fields(self->fields, to);
    if (!is_standard_output(path))
        say(self, "Wrote %s: %s, %s%s\n", path, format_shape(to).text, type_name(to->type),
            to->format == STRIA_FORMAT_RAW ? order : "");
}

static void convert(run *self)
{
    const arguments *given = &self->given;
    const char *path = given->output ? given->output : given->operands[1];

    if (!path || (given->output && given->operands[1]))
        bad_usage(self, "convert takes one input and one output: stria convert IN OUT");
    check_matrix_output(self, path);

    const matrix_file from = open_matrix_file(self, given->operands[0]);
    stria_array to = from.array;
    check_not_linked(self, path, from.reader);
    to.format = STRIA_FORMAT_AUTO;
    if (given->reading.raw_order != STRIA_ORDER_ANY)
        to.order = given->reading.raw_order;

    stria_writer *writer = open_writer(self, path, &to);
    require(self, stria_reader_watch(from.reader));
    if (bytes_of(&to, to.type) > 0)
        copy_lines(self, &from, &to, writer);
    else
        require(self, stria_reader_check(from.reader));
    require(self, stria_reader_check_unchanged(from.reader));
    require(self, stria_writer_commit(writer));
    summarize(self, &to, path);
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
