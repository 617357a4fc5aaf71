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

typedef struct choice {
    const char *word;
    int meaning;
} choice;

typedef struct banner_word {
    const char *role, *expected;
    choice choices[7];
} banner_word;

enum { OBJECT, LAYOUT, FIELD, SYMMETRY, BANNER_WORDS };

static const banner_word banner[BANNER_WORDS] = {
    {"object", "matrix or vector", {{"matrix", 0}, {"vector", 1}}},
    {"format", "array or coordinate", {{"array", 0}, {"coordinate", 1}}},
    {"field",
     "real, complex, integer or pattern",
     {{"real", 1},
      {"double", 1},
      {"integer", 1},
      {"unsigned-integer", 1},
      {"complex", 2},
      {"pattern", 0}}},
    {"symmetry",
     "general, symmetric, skew-symmetric or hermitian",
     {{"general", GENERAL},
      {"symmetric", SYMMETRIC},
      {"skew-symmetric", SKEW_SYMMETRIC},
      {"hermitian", HERMITIAN}}},
};

static const choice *take_choice(file_call *call, int64_t number, slice *line,
                                 const banner_word *kind)
{
    const slice word = next_word(line);

    for (const choice *option = kind->choices; option->word; option++)
        if (is_word(word, option->word))
            return option;
    if (is_empty_slice(word))
        (void)malformed_at(call, number, "the banner ends before its %s (%s)", kind->role,
                           kind->expected);
    else
        (void)malformed_at(call, number, "the banner's %s \"%s\" is not %s", kind->role,
                           excerpt_of(word).text, kind->expected);
    return NULL;
}

static bool read_banner(stria_reader *reader, lines *text, market_header *header)
{
    file_call *call = &reader->call;
    const choice *chosen[BANNER_WORDS];
    slice line = {NULL, NULL};
    slice mark = line;

    while (is_empty_slice(mark) && next_line(text, &line))
        mark = next_word(&line);
    if (!is_word(mark, "%%MatrixMarket") && !is_word(mark, "%MatrixMarket"))
        return malformed_at(call, greatest(text->number, 1), "%s",
                            "a Matrix Market file must begin with a banner such as "
                            "\"%%MatrixMarket matrix coordinate real general\"");
    for (int i = 0; i < BANNER_WORDS; i++) {
        chosen[i] = take_choice(call, text->number, &line, &banner[i]);
        if (!chosen[i])
            return false;
    }
    header->is_vector = chosen[OBJECT]->meaning;
    header->is_coordinate = chosen[LAYOUT]->meaning;
    header->parts = chosen[FIELD]->meaning;
    header->symmetry = (market_symmetry)chosen[SYMMETRY]->meaning;
    if (header->parts == 0 && !header->is_coordinate)
        return malformed_at(call, text->number, "%s", "a pattern needs the coordinate format");
    append_text(reader->array.stored, sizeof reader->array.stored, "%s %s %s", chosen[LAYOUT]->word,
                chosen[FIELD]->word, chosen[SYMMETRY]->word);
    return true;
}

static bool read_sizes(file_call *call, lines *text, market_header *header)
{
    int64_t *const sizes[] = {&header->rows, header->is_vector ? NULL : &header->cols,
                              header->is_coordinate ? &header->entries : NULL};
    bool is_sound = true;
    slice line;

    if (!next_market_line(text, &line))
        return malformed_at(call, text->number, "%s", "the file ends before its line of sizes");
    header->line = text->number;
    header->cols = 1;

    slice rest = line;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i])
            is_sound &= read_whole_number(next_word(&rest), sizes[i]) && *sizes[i] >= 0;
    rest = trimmed(rest);
    if (is_sound && (is_empty_slice(rest) || *rest.first == '%'))
        return true;
    return malformed_at(call, text->number, "\"%s\" does not give the numbers of rows%s%s",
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

static bool check_sizes(stria_reader *reader, market_header *header)
{
    const int64_t shape[] = {header->rows, header->cols};
    file_call *call = &reader->call;

    if (greatest(header->rows, header->cols) > LONGEST_DIMENSION)
        return malformed_at(call, header->line,
                            "%" PRId64 " x %" PRId64 " is beyond the limit of 2^36 a dimension",
                            header->rows, header->cols);
    if (!set_shape(reader, header->is_vector ? 1 : 2, shape))
        return false;
    if (header->symmetry != GENERAL && header->rows != header->cols)
        return malformed_at(call, header->line,
                            "%" PRId64 " x %" PRId64 " is not square, so its symmetry must be "
                            "general",
                            header->rows, header->cols);
    if (!header->is_coordinate)
        header->entries = array_entries(header);

    /* The shortest entry is a digit and the end of its line. */
    if (header->entries > reader->bytes->most / 2)
        return malformed_at(call, header->line,
                            "it declares %" PRId64 " entries, more than a file of %" PRId64
                            " bytes can hold",
                            header->entries, reader->file.size);
    return true;
}

bool read_market_header(stria_reader *reader, lines *text, market_header *header)
{
    stria_array *array = &reader->array;

    if (!read_banner(reader, text, header) || !read_sizes(&reader->call, text, header) ||
        !check_sizes(reader, header))
        return false;
    array->type = header->parts == 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_COLUMNS;
    array->is_sparse = header->is_coordinate;
    array->access = header->is_coordinate || header->symmetry != GENERAL ? STRIA_ACCESS_WHOLE
                                                                         : STRIA_ACCESS_SEQUENTIAL;
    return true;
}
