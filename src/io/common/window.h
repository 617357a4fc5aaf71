/* The part of a file's matrix that a caller asked for, and the memory it goes to. Formats offer
 * their numbers to a window, which converts those that fall inside it and ignores the rest. */
#ifndef STRIA_IO_COMMON_WINDOW_H
#define STRIA_IO_COMMON_WINDOW_H

#include "io/common/dtype.h"

typedef struct entry {
    int64_t place; /* row * columns + column */
    double value;
} entry;

/* The nonzero entries of a real matrix, in the order of its file. Start from `{call}`, and free
 * `items`. */
typedef struct entry_list {
    file_call *call;
    entry *items;
    int64_t count, capacity;
} entry_list;

/* Adds an entry, unless it is zero. */
bool list_entry(entry_list *list, int64_t place, double value);

typedef struct window {
    file_call *call;
    stria_matrix block;
    int64_t row, col; /* where the block lies in the file's matrix */

    /* Or NULL. A sparse format's entries are listed here, and the block is only a shape: the whole
     * matrix, with the strides that give an entry its place. */
    entry_list *list;
} window;

void *element_at(stria_matrix a, int64_t row, int64_t col);

/* A matrix without gaps. */
stria_matrix packed_in(void *data, stria_type type, int64_t rows, int64_t cols, stria_order order);

/* Copies between two matrices of one shape and type. */
void copy_matrix(stria_matrix to, stria_matrix from);

/* Both as seen by a file in `order`, so that their rows are the lines of the file. */
stria_matrix as_lines(stria_matrix a, stria_order order);
window along_lines(window w, stria_order order);

void clear_window(const window *w);

/* Stores `count` numbers in `row`, from column `col` on. Each is `parts` doubles. */
bool store_values(const window *w, int64_t row, int64_t col, const double *values, int parts,
                  int64_t count);

/* Likewise from the bytes of a binary file. */
bool store_encoded(const window *w, int64_t row, int64_t col, const unsigned char *bytes,
                   dtype stored, int64_t count);

/* Adds a real and an imaginary part to an element, as the entries of a sparse matrix are. */
bool add_entry(const window *w, int64_t row, int64_t col, const double value[2]);

/* The real and imaginary parts of an element of any floating type. */
void load_element(stria_type type, const void *element, double value[2]);

#endif
