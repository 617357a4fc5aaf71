/* What the tests of files share. Each test runs in an empty folder of its own. */
#ifndef STRIA_TESTS_IO_FILES_H
#define STRIA_TESTS_IO_FILES_H

#include "stria/io.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int enter_folder(void **state);
int leave_folder(void **state);

/* The present test's. The options are those of every reader below. */
extern stria_context *context;
extern stria_read_options read_options;

/* Each returns `path`. */
const char *put_bytes(const char *path, const void *bytes, size_t size);
const char *put_text(const char *path, const char *text);
size_t get_bytes(const char *path, void *bytes, size_t room);
int count_files(void);

void expect_ok(stria_status status);

/* `words` must be part of the context's message. */
void expect_failure(stria_status status, stria_status wanted, const char *words);

typedef struct contents {
    stria_array array;
    int64_t rows, cols;     /* of the stack */
    double complex *values; /* by rows; the caller frees them */
} contents;

/* Reads a file whole, then requires the same of blocks that are read in no order. */
stria_status try_reading(const char *path, contents *found);

/* `values` lists the matrix by rows, as in "1 2; 3 4,1", where 4,1 is 4 + i. */
stria_array expect_matrix(const char *path, const char *values);
void expect_refusal(const char *path, stria_status wanted, const char *words);

/* The same for delimited text, which they put in a file. */
stria_array reads(const char *text, const char *values);
void reads_with_note(const char *text, const char *values, const char *note);
void refuses(const char *text, const char *words);

/* Without its library a format must say so, and the rest of the test is skipped. */
void require_library(bool is_present, const char *path, const char *library);

uint64_t next_random(uint64_t *seed);

#endif
