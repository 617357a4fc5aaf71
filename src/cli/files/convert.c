/* stria convert */
#include "cli/matrix_file.h"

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
    if (!given->output)
        add_output(self, (output_path){"output", path, true});

    const matrix_file from = open_matrix_file(self, given->operands[0]);
    stria_array to = from.array;
    to.format = STRIA_FORMAT_AUTO;
    if (given->reading.raw_order != STRIA_ORDER_ANY)
        to.order = given->reading.raw_order;

    stria_writer *writer = open_writer(self, path, &to);
    if (to.format == STRIA_FORMAT_RAW && to.axes > 2 &&
        given->reading.raw_order == STRIA_ORDER_COLUMNS)
        bad_usage(self, "%s: only a matrix can be written in column order: use .npy", path);
    require(self, stria_writer_copy(writer, from.reader));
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
