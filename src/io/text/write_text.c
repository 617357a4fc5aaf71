/* Writing Matrix Market and delimited text. A float is written as the double that it equals, so
 * that it comes back exactly in either precision. */
#include "io/base/slice.h"
#include "io/text/digits.h"
#include "io/writer.h"

#include <math.h>

/* Writes element `col` of a line with what follows it, and returns the end. */
typedef char *spell_fn(const stria_writer *writer, char *to, const double value[2], int64_t col);

static inline bool append_text_lines(stria_writer *writer, stria_matrix lines, spell_fn *spell)
{
    for (int64_t i = 0; i < lines.rows; i++) {
        for (int64_t j = 0; j < lines.cols; j++) {
            char *room = output_room(&writer->file, 2 * LONGEST_DOUBLE + 8);
            double value[2];

            if (!room)
                return false;
            load_element(lines.type, element_at(lines, i, j), value);
            writer->file.buffered += spell(writer, room, value, j) - room;
        }
    }
    return true;
}

static bool begin_market(stria_writer *writer)
{
    const stria_array *array = &writer->array;
    char header[128] = "";

    append_text(header, sizeof header,
                "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                is_complex(array->type) ? "complex" : "real", stria_array_rows(array),
                stria_array_cols(array));
    return write_output(&writer->file, header, (int64_t)strlen(header));
}

static char *spell_entry(const stria_writer *writer, char *to, const double value[2], int64_t col)
{
    (void)col;
    to = write_digits(to, value[0]);
    if (is_complex(writer->array.type)) {
        *to++ = ' ';
        to = write_digits(to, value[1]);
    }
    *to++ = '\n';
    return to;
}

static bool append_market(stria_writer *writer, stria_matrix lines)
{
    return append_text_lines(writer, lines, spell_entry);
}

static char *spell_cell(const stria_writer *writer, char *to, const double value[2], int64_t col)
{
    char *end = write_digits(to, value[0]);

    if (is_complex(writer->array.type)) {
        if (!signbit(value[1]) || isnan(value[1]))
            *end++ = '+';
        end = write_digits(end, value[1]);
        *end++ = 'j';
    } else if (stria_array_cols(&writer->array) == 2 && writer->delimiter == ',' &&
               isfinite(value[0]) && !contains((slice){to, end}, '.') &&
               !contains((slice){to, end}, 'e')) {
        /* "1,5" could be taken for one number with a decimal comma. */
        *end++ = '.';
        *end++ = '0';
    }
    *end = writer->delimiter;
    if (col + 1 == stria_array_cols(&writer->array))
        *end = '\n';
    return end + 1;
}

static bool append_table(stria_writer *writer, stria_matrix lines)
{
    return append_text_lines(writer, lines, spell_cell);
}

const write_ops market_writer = {
    .order = STRIA_ORDER_COLUMNS, .begin = begin_market, .append = append_market};
const write_ops table_writer = {.order = STRIA_ORDER_ROWS, .append = append_table};
