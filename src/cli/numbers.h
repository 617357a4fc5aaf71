/* Numbers, lists and ranges on the command line. */
#ifndef STRIA_CLI_NUMBERS_H
#define STRIA_CLI_NUMBERS_H

#include "cli/matrix_file.h"

typedef struct numbers {
    double *values;
    int64_t count;
} numbers;

double read_number(run *self, const char *flag, const char *text);

/* `usual` if `text` is NULL. */
double read_positive_number(run *self, const char *flag, const char *text, double usual);

/* Whether read_numbers() takes `text` for a file. */
bool names_a_file(const char *text);

/* `text` is a number, a list 1,2,5, a range FROM:TO:COUNT[:log], or a file of one row or column. */
numbers read_numbers(run *self, const char *flag, const char *text);

/* `count` values from `from` to `to`, both exact, evenly spaced or in even ratios. */
void space_numbers(double from, double to, bool is_log, numbers *range);

#endif
