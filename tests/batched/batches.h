/* Batches as a call sees them: in any arrangement, on the host or the device, amid guard bytes.
 *
 * A test's own copy of a batch is one matrix, with the items side by side. */
#ifndef STRIA_TESTS_BATCHED_BATCHES_H
#define STRIA_TESTS_BATCHED_BATCHES_H

#include "support/support.h"

typedef enum arrangement {
    BY_ROWS,
    BY_COLUMNS,
    PADDED,
    INTERLEAVED,
    POINTERS, /* to items in reverse order */
    ARRANGEMENTS
} arrangement;

typedef struct placing {
    arrangement how;
    bool on_device;
} placing;

typedef struct test_batch {
    stria_batch given; /* what the code under test is handed */
    stria_batch host;  /* the same items in host memory, not indirect */
    array memory;
} test_batch;

placing random_placing(void);

/* Item t of the `count` in `all`. */
view item_in(view all, int64_t count, int64_t t);

test_batch make_batch(const char *name, view all, int64_t count, placing where);

/* The batch's present items. It expects everything between them to be intact. */
view read_batch(const test_batch *b);

/* A plain array of 4-byte or 8-byte entries, which starts as a copy of `values` or else as junk. */
array make_plain(const char *name, const void *values, int64_t bytes, bool on_device);
const int32_t *read_int32(const array *a);
const double *read_doubles(const array *a);

/* Expects what a call returns if it waited, or else STRIA_OK. */
void expect_outcome(stria_status got, const stria_batch_report *report, stria_status if_waited);

void expect_same_bits(const char *what, view got, view wanted);
void expect_all_nan(const char *what, view got);

#endif
