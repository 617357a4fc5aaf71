#include "io/matrix_market/header.h"

#include "io/text/number.h"

#include <math.h>

bool read_whole_number(slice word, int64_t *value)
{
    double parts[2];

    *value = count_in(word);
    if (*value >= 0)
        return true;
    if (parse_number(word, (number_format){'.', 0}, parts) != REAL_NUMBER ||
        !(fabs(parts[0]) < 0x1p63) || parts[0] != floor(parts[0]))
        return false;
    *value = (int64_t)parts[0];
    return true;
}

enum { OBJECT, LAYOUT, FIELD, SYMMETRY, BANNER_WORDS };

/* A word's meaning is its place among the choices. Those from the fourth field on are real too. */
static const struct banner_word {
    const char *role, *expected, *choices[7];
} banner[BANNER_WORDS] = {
    {"object", "matrix or vector", {"matrix", "vector"}},
    {"format", "array or coordinate", {"array", "coordinate"}},
    {"field",
     "real, complex, integer or pattern",
     {"pattern", "real", "complex", "double", "integer", "unsigned-integer"}},
    {"symmetry",
     "general, symmetric, skew-symmetric or hermitian",
     {"general", "symmetric", "skew-symmetric", "hermitian"}},
};

static bool find_choice(const lines *text, slice word, const struct banner_word *kind, int *place)
{
    for (*place = 0; kind->choices[*place]; ++*place)
        if (is_word(word, kind->choices[*place]))
            return true;
    if (is_empty_slice(word))
        return malformed_line(text, "the banner ends before its %s (%s)", kind->role,
                              kind->expected);
    return malformed_line(text, "the banner's %s \"%s\" is not %s", kind->role,
                          excerpt_of(word).text, kind->expected);
}

static bool read_banner(stria_reader *reader, lines *text, market_header *header)
{
    file_call *call = &reader->call;
    int chosen[BANNER_WORDS];
    slice line = {NULL, NULL};
    slice mark = line;

    while (is_empty_slice(mark) && next_line(text, &line))
        mark = next_word(&line);
    if (!is_word(mark, "%%MatrixMarket") && !is_word(mark, "%MatrixMarket"))
        return malformed_at(call, greatest(text->number, 1), "%s",
                            "a Matrix Market file must begin with a banner such as "
                            "\"%%MatrixMarket matrix coordinate real general\"");
    for (int i = 0; i < BANNER_WORDS; i++)
        if (!find_choice(text, next_word(&line), &banner[i], &chosen[i]))
            return false;
    header->is_vector = chosen[OBJECT];
    header->is_coordinate = chosen[LAYOUT];
    header->parts = chosen[FIELD] > 2 ? 1 : chosen[FIELD];
    header->symmetry = (market_symmetry)chosen[SYMMETRY];
    if (header->parts == 0 && !header->is_coordinate)
        return malformed_line(text, "%s", "a pattern needs the coordinate format");
    for (int i = LAYOUT; i < BANNER_WORDS; i++)
        append_text(reader->array.stored, sizeof reader->array.stored, i > LAYOUT ? " %s" : "%s",
                    banner[i].choices[chosen[i]]);
    return true;
}

static bool read_sizes(lines *text, market_header *header)
{
    int64_t *const sizes[] = {&header->rows, header->is_vector ? NULL : &header->cols,
                              header->is_coordinate ? &header->entries : NULL};
    bool is_sound = true;
    slice line;

    if (!next_market_line(text, &line))
        return malformed_line(text, "%s", "the file ends before its line of sizes");
    header->line = text->number;
    header->cols = 1;

    slice rest = line;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i])
            is_sound &= read_whole_number(next_word(&rest), sizes[i]) && *sizes[i] >= 0;
    rest = trimmed(rest);
    if (is_sound && (is_empty_slice(rest) || *rest.first == '%'))
        return true;
    return malformed_line(text, "\"%s\" does not give the numbers of rows%s%s",
                          excerpt_of(line).text, sizes[1] ? ", columns" : "",
                          sizes[2] ? ", entries" : "");
}

static int64_t array_entries(const market_header *header)
{
    const int64_t n = header->rows;

    if (header->symmetry == GENERAL)
        return n * header->cols;
    return header->symmetry == SKEW_SYMMETRIC ? n * (n - 1) / 2 : n * (n + 1) / 2;
}

static bool check_sizes(stria_reader *reader, const lines *text, market_header *header)
{
    const int64_t shape[] = {header->rows, header->cols};

    if (greatest(header->rows, header->cols) > LONGEST_DIMENSION)
        return malformed_line(text,
                              "%" PRId64 " x %" PRId64 " is beyond the limit of 2^36 a dimension",
                              header->rows, header->cols);
    if (!set_shape(reader, header->is_vector ? 1 : 2, shape))
        return false;
    if (header->symmetry != GENERAL && header->rows != header->cols)
        return malformed_line(text,
                              "%" PRId64 " x %" PRId64 " is not square, so its symmetry must be "
                              "general",
                              header->rows, header->cols);
    if (!header->is_coordinate)
        header->entries = array_entries(header);

    /* The shortest entry is a digit and the end of its line. */
    if (header->entries > reader->bytes->most / 2)
        return malformed_line(
            text, "it declares %" PRId64 " entries, more than a file of %" PRId64 " bytes can hold",
            header->entries, reader->file.size);
    return true;
}

bool read_market_header(stria_reader *reader, lines *text, market_header *header)
{
    stria_array *array = &reader->array;

    if (!read_banner(reader, text, header) || !read_sizes(text, header) ||
        !check_sizes(reader, text, header))
        return false;
    array->type = header->parts == 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_COLUMNS;
    array->is_sparse = header->is_coordinate;
    array->access = header->is_coordinate || header->symmetry != GENERAL ? STRIA_ACCESS_WHOLE
                                                                         : STRIA_ACCESS_SEQUENTIAL;
    return true;
}
