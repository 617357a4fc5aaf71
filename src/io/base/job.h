/* The work on one file: where its failures and its progress go. */
#ifndef STRIA_IO_BASE_JOB_H
#define STRIA_IO_BASE_JOB_H

#include "stria/io.h"

#include <inttypes.h>
#include <stdbool.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct job {
    stria_context *context;
    const char *name;    /* of the file, as messages give it */
    const char *stage;   /* for the progress callback */
    stria_status status; /* the first failure of the present call */
    double overall;      /* if above 0, the progress that is reported in place of a pass's own */
} job;

void record_failure(job *work, stria_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Each is false, after recording "NAME: message" unless an earlier failure is the cause. */
#define fail(...) (record_failure(__VA_ARGS__), false)
#define malformed(work, ...) fail(work, STRIA_BAD_FILE, __VA_ARGS__)
#define malformed_at(work, line, format, ...)                                                      \
    malformed(work, "line %" PRId64 ": " format, line, __VA_ARGS__)

/* Records "cannot ACTION: " and what errno says. It is false. */
bool fail_system(job *work, stria_status status, const char *action);

/* Zeroed memory, or NULL after a failure. */
void *allocate(job *work, int64_t bytes);

/* Memory for a whole matrix, not zeroed. */
void *allocate_large(job *work, int64_t bytes);

/* Reports progress; false if the callback cancels. */
bool proceed(job *work, int64_t done, int64_t total);

/* Adds to the string in `text`, ending it with "..." if `size` bytes are too few. */
void append_text(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
