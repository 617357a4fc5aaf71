/* Matrix Market: a banner, a line of sizes, and an entry a line. */
#ifndef STRIA_IO_MATRIX_MARKET_HEADER_H
#define STRIA_IO_MATRIX_MARKET_HEADER_H

#include "io/reader.h"
#include "io/text/lines.h"

typedef enum market_symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } market_symmetry;

typedef struct market_header {
    bool is_coordinate; /* entries carry their indices */
    bool is_vector;     /* with one index */
    int parts;          /* numbers in a value: 0 for a pattern, 2 for a complex one */
    market_symmetry symmetry;
    int64_t rows, cols, entries;
    int64_t line; /* that of the sizes */
} market_header;

/* Reads from the first line through the sizes, and describes the array to the reader. */
bool read_market_header(stria_reader *reader, lines *text, market_header *header);

/* The next line that is neither blank nor a comment, without its leading blanks. */
static inline bool next_market_line(lines *text, slice *line)
{
    while (next_line(text, line)) {
        while (!is_empty_slice(*line) && is_blank(*line->first))
            line->first++;
        if (!is_empty_slice(*line) && *line->first != '%' && *line->first != '#')
            return true;
    }
    return false;
}

/* Reads a word that is a whole number, if need be as a program prints a float: 3, 3.0, 3e0. */
bool read_whole_number(slice word, int64_t *value);

#endif
