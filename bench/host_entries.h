/* Random matrices that are too large for one thread to make: in host memory, or in a file. */
#ifndef STRIA_BENCH_HOST_ENTRIES_H
#define STRIA_BENCH_HOST_ENTRIES_H

#include "entries.h"

/* Where the data of a .npy file begin. */
enum { FILE_HEADER_BYTES = 128 };

/* Memory that starts on a page, as NumPy gets it for a large array; free() takes it back. */
void *allocate_pages(int64_t bytes);

/* Fills the column-major `a` with the matrix's columns from `first` on. */
void generate_columns(stria_matrix a, int64_t first, entries source);

/* Writes the n x n matrix by columns, and returns the bytes a second; 0 if that failed. With
 * `direct`, none of it is left in the page cache. */
double write_entries(const char *path, entries source, int64_t n, bool direct);

/* Bytes a second at which the first few GB of a file are read past the page cache, or 0. */
double direct_read_rate(const char *path);

#endif
