/* The part of a file's matrix that a caller asked for, and the memory it goes to. Formats offer
 * their numbers to a window, which converts those that fall inside it and ignores the rest. */
#ifndef STRIA_IO_BASE_WINDOW_H
#define STRIA_IO_BASE_WINDOW_H

#include "io/base/encoding.h"
#include "io/base/entries.h"

typedef struct window {
    job *work;
    stria_matrix block;
    int64_t row, col; /* where the block lies in the file's matrix */

    /* Or NULL. A sparse format's entries are listed here, and the block is only a shape: the whole
     * matrix, with the strides that give an entry its place. */
    entry_list *list;
} window;

stria_matrix transposed(stria_matrix a);
void *element_at(stria_matrix a, int64_t row, int64_t col);
stria_matrix block_of(stria_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols);

/* A matrix without gaps. */
stria_matrix packed(void *data, stria_type type, int64_t rows, int64_t cols, stria_order order);

/* Copies between two matrices of one shape and type. */
void copy_matrix(stria_matrix to, stria_matrix from);

/* The window as seen by a file in `order`, so that its rows are the lines of the file. */
window along_lines(window w, stria_order order);

void clear_window(const window *w);

/* Stores `count` numbers in `row`, from column `col` on. Each is `parts` doubles. */
bool store_values(const window *w, int64_t row, int64_t col, const double *values, int parts,
                  int64_t count);

/* Likewise from the bytes of a binary file. */
bool store_encoded(const window *w, int64_t row, int64_t col, const unsigned char *bytes,
                   encoding stored, int64_t count);

/* Adds a real and an imaginary part to an element, as the entries of a sparse matrix are. */
bool add_entry(const window *w, int64_t row, int64_t col, const double value[2]);

/* The real and imaginary parts of an element of any floating type. */
void load_element(stria_type type, const void *element, double value[2]);

#endif
