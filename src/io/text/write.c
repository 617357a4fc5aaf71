/* Writing Matrix Market and delimited text. A float is written as the double that it equals, so
 * that it comes back exactly in either precision. */
#include "io/common/slice.h"
#include "io/text/digits.h"
#include "io/writer.h"

#include <math.h>

static bool begin_market(stria_writer *writer)
{
    const stria_array *array = &writer->array;
    char header[128] = "";

    writer->delimiter = '\n';
    append_text(header, sizeof header,
                "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                is_complex(array->type) ? "complex" : "real", stria_array_rows(array),
                stria_array_cols(array));
    return write_output(&writer->file, header, (int64_t)strlen(header));
}

static double real_at(stria_matrix lines, int64_t i, int64_t j)
{
    double value[2];

    load_element(lines.type, element_at(lines, i, j), value);
    return value[0];
}

static bool has_fraction(stria_matrix lines, int64_t cols)
{
    for (int64_t i = 0; i < lines.rows; i++)
        for (int64_t j = 0; j < cols; j++)
            if (real_at(lines, i, j) != floor(real_at(lines, i, j)))
                return true;
    return false;
}

/* Whether the first column begins by counting from `first`. */
static bool counts_from(stria_matrix lines, double first)
{
    return lines.rows > 2 && real_at(lines, 0, 0) == first && real_at(lines, 1, 0) == first + 1 &&
           real_at(lines, 2, 0) == first + 2;
}

/* Whether a reader could take the first row for something else if it began with a whole number: for
 * years, for the names 0, 1, 2 of columns, for the first of numbered rows, for the size of the
 * rest, or for one number such as 1 200. */
static bool may_mislead(stria_matrix lines, double first, int64_t rows)
{
    const double next = real_at(lines, 0, 1);

    return (first >= 1900 && first <= 2100 && fabs(next - first) <= 10) ||
           (first == 0 && next == 1 && has_fraction(lines, 1)) ||
           counts_from(transposed(lines), 0) || counts_from(lines, 0) ||
           (counts_from(lines, 1) && has_fraction(lines, lines.cols)) ||
           (lines.cols == 2 && rows > 2 && first == (double)(rows - 1) && next == 2) ||
           (next >= 100 && next < 1000);
}

/* Writes element (i, j) with what follows it, and returns the end. A point keeps a whole number
 * from being misread, as "1,5" could be for a decimal comma. */
static char *spell_field(const stria_writer *writer, char *to, stria_matrix lines, int64_t i,
                         int64_t j)
{
    const bool is_market = writer->array.format == STRIA_FORMAT_MATRIX_MARKET;
    const bool is_first = !is_market && writer->lines_done + i + j == 0 && lines.cols > 1;
    double value[2];

    load_element(lines.type, element_at(lines, i, j), value);

    char *end = write_digits(to, value[0]);
    if (is_complex(writer->array.type) && is_market) {
        *end++ = ' ';
        end = write_digits(end, value[1]);
    } else if (is_complex(writer->array.type)) {
        if (!signbit(value[1]) || isnan(value[1]))
            *end++ = '+';
        end = write_digits(end, value[1]);
        *end++ = 'j';
    } else if (((lines.cols == 2 && writer->delimiter == ',') ||
                (is_first && may_mislead(lines, value[0], stria_array_rows(&writer->array)))) &&
               after_digits((slice){to + (*to == '-'), end}) == end) {
        *end++ = '.';
        *end++ = '0';
    }
    *end = writer->delimiter;
    if (j + 1 == lines.cols)
        *end = '\n';
    return end + 1;
}

static bool append_fields(stria_writer *writer, stria_matrix lines)
{
    for (int64_t i = 0; i < lines.rows; i++) {
        for (int64_t j = 0; j < lines.cols; j++) {
            char *space = output_space(&writer->file, 2 * LONGEST_DOUBLE + 8);

            if (!space)
                return false;
            writer->file.buffered += spell_field(writer, space, lines, i, j) - space;
        }
    }
    return true;
}

const write_ops market_writer = {
    .order = STRIA_ORDER_COLUMNS, .begin = begin_market, .append = append_fields};
const write_ops table_writer = {.order = STRIA_ORDER_ROWS, .append = append_fields};
