/* Writing .npy and raw binary. */
#include "io/binary/npy.h"
#include "io/writer.h"

#include <string.h>

bool append_binary(stria_writer *writer, stria_matrix lines)
{
    const int64_t size = (int64_t)stria_type_size(lines.type);
    const int64_t width = least(lines.cols, OUTPUT_BUFFER / size);
    const int64_t height = OUTPUT_BUFFER / size / width;

    for (int64_t i = 0; i < lines.rows; i += height) {
        for (int64_t j = 0; j < lines.cols; j += width) {
            const stria_matrix tile = block(lines, between(i, least(i + height, lines.rows)),
                                            between(j, least(j + width, lines.cols)));
            char *space = output_space(&writer->file, tile.rows * tile.cols * size);

            if (!space)
                return false;
            copy_matrix(packed_in(space, tile.type, tile.rows, tile.cols, STRIA_ORDER_ROWS), tile);
            writer->file.buffered += tile.rows * tile.cols * size;
        }
    }
    return true;
}

/* Version 1, padded so that the elements are aligned. */
npy_preamble make_npy_preamble(dtype stored, bool by_columns, int axes, const int64_t *lengths)
{
    enum { PREFIX = 10, ALIGNMENT = 128 };
    npy_preamble made = {.bytes = NPY_MAGIC "\x01"};
    char *text = made.bytes + PREFIX;
    const size_t space = sizeof made.bytes - PREFIX;

    append_text(text, space, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (",
                MACHINE_IS_BIG_ENDIAN ? '>' : '<', stored.kind, stored.size,
                by_columns ? "True" : "False");
    for (int i = 0; i < axes; i++)
        append_text(text, space, "%s%" PRId64 "%s", i ? ", " : "", lengths[i],
                    axes == 1 ? "," : "");
    append_text(text, space, "), }");

    const int used = PREFIX + (int)strlen(text);
    made.size = (used / ALIGNMENT + 1) * ALIGNMENT;
    made.bytes[PREFIX - 2] = (char)(made.size - PREFIX);
    memset(made.bytes + used, ' ', (size_t)(made.size - used));
    made.bytes[made.size - 1] = '\n';
    return made;
}

static bool begin_npy(stria_writer *writer)
{
    const stria_array *array = &writer->array;
    const npy_preamble preamble = make_npy_preamble(
        dtype_of(array->type), array->order == STRIA_ORDER_COLUMNS, array->axes, array->shape);

    return write_output(&writer->file, preamble.bytes, preamble.size);
}

const write_ops npy_writer = {.takes_any_axes = true, .begin = begin_npy, .append = append_binary};
const write_ops raw_writer = {.takes_any_axes = true, .append = append_binary};
