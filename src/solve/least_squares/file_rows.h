/* Reading a block of rows from a file, with a checksum that is taken on the way. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_FILE_ROWS_H
#define STRIA_SOLVE_LEAST_SQUARES_FILE_ROWS_H

#include "solve/least_squares/row_blocks.h"

/* Fills `to`, which is in host memory and has the file's order. Returns the block's share of the
 * matrix's checksum. The shares add up to the same for any blocks that next_block() gives. */
uint64_t read_file_rows(queue q, const row_blocks *a, span range, view to);

#endif
