/* One pass over the rows of delimited text, which counts them and tries every reading on them. */
#ifndef STRIA_IO_DELIMITED_SCAN_H
#define STRIA_IO_DELIMITED_SCAN_H

#include "io/delimited/table.h"

typedef struct reading {
    dialect form;
    bool is_plain;   /* C's spelling, cut at the delimiter that the layout found */
    uint64_t digest; /* of its values */
    int64_t faults;
    bool has_decimals, is_complex;
    bool is_ragged;    /* a field is missing, empty or one too many */
    bool is_padded;    /* nobody writes the number 05 or -0 */
    bool is_elaborate; /* nobody writes 1,234.5 or 1,2345678 or 1,5E-03 for two numbers */
    bool has_zeros, has_bare_digits; /* no format writes both 1.200 and 30 as decimals */
    bool is_paired;                  /* each second number is imaginary and has a sign: 1.0 +2.0i */
} reading;

typedef struct scan {
    reading readings[3 * NUMBER_FORMATS]; /* that give different values, the plainest first */
    int count;
    bool has_fault; /* no reading can read some row, which reading the file will report */
    int64_t line;   /* where the readings first differ, or 0 */
    excerpt shown;  /* that line */
    int64_t rows, last_line;
    bool is_rising; /* the first fields are whole numbers that grow, from and to: */
    int64_t first_index, last_index;
    bool ends_in_sum;
} scan;

bool scan_table(table *self, scan *found);
void keep_fewest_faults(scan *found);

#endif
