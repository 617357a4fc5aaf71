/* Writing .npy and raw binary. */
#include "io/binary/npy.h"
#include "io/writer.h"

#include <string.h>

bool append_binary(stria_writer *writer, stria_matrix lines)
{
    const int64_t size = (int64_t)stria_type_size(lines.type);
    const int64_t width = smaller(lines.cols, OUTPUT_BUFFER / size);
    const int64_t height = OUTPUT_BUFFER / size / width;

    for (int64_t i = 0; i < lines.rows; i += height) {
        for (int64_t j = 0; j < lines.cols; j += width) {
            const stria_matrix tile = block_of(lines, i, j, smaller(height, lines.rows - i),
                                               smaller(width, lines.cols - j));
            char *room = output_room(&writer->file, tile.rows * tile.cols * size);

            if (!room)
                return false;
            copy_matrix(packed(room, tile.type, tile.rows, tile.cols, STRIA_ORDER_ROWS), tile);
            writer->file.buffered += tile.rows * tile.cols * size;
        }
    }
    return true;
}

/* Version 1, padded so that the elements are aligned. */
static bool begin_npy(stria_writer *writer)
{
    enum { SIZE = 128, PREFIX = 10 };
    const stria_array *array = &writer->array;
    const encoding stored = encoding_of(array->type);
    char header[SIZE] = NPY_MAGIC "\x01";
    char *text = header + PREFIX;

    header[PREFIX - 2] = SIZE - PREFIX;
    append_text(text, SIZE - PREFIX, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (",
                MACHINE_IS_BIG_ENDIAN ? '>' : '<', stored.kind, stored.size,
                array->order == STRIA_ORDER_COLUMNS ? "True" : "False");
    if (array->dimensions == 3)
        append_text(text, SIZE - PREFIX, "%" PRId64 ", ", array->count);
    append_text(text, SIZE - PREFIX, "%" PRId64 ",", array->rows);
    if (array->dimensions > 1)
        append_text(text, SIZE - PREFIX, " %" PRId64, array->cols);
    append_text(text, SIZE - PREFIX, "), }");
    memset(text + strlen(text), ' ', SIZE - PREFIX - strlen(text));
    header[SIZE - 1] = '\n';
    return write_output(&writer->file, header, SIZE);
}

const write_ops npy_writer = {.takes_batches = true, .begin = begin_npy, .append = append_binary};
const write_ops raw_writer = {.takes_batches = true, .append = append_binary};
