/* Numbers, lists and ranges on the command line. */
#ifndef STRIA_CLI_NUMBERS_H
#define STRIA_CLI_NUMBERS_H

#include "cli/matrix_file.h"

/* Numbers from the command line or a file. Whoever holds them frees `values`. */
typedef struct numbers {
    double *values;
    int64_t count;
} numbers;

stria_status read_number(run *self, const char *flag, const char *text, double *value);

/* Leaves `value` as it is if `text` is NULL. */
stria_status read_positive_number(run *self, const char *flag, const char *text, double *value);

/* Whether read_numbers() takes `text` for a file. */
bool names_a_file(const char *text);

/* `text` is a number, a list 1,2,5, a range FROM:TO:COUNT[:log], or a file of one row or column. */
stria_status read_numbers(run *self, const char *flag, const char *text, numbers *found);

/* `count` values from `from` to `to`, both exact, evenly spaced or in even ratios. */
void space_numbers(double from, double to, bool is_log, numbers *range);

#endif
