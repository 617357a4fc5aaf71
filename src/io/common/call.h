/* The present call on one file: where its failures and its progress go. */
#ifndef STRIA_IO_COMMON_CALL_H
#define STRIA_IO_COMMON_CALL_H

#include "base/view.h"
#include "stria/io.h"

#include <inttypes.h>
#include <stdbool.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct file_call {
    stria_context *context;
    const char *name;    /* of the file, as messages give it */
    const char *stage;   /* for the progress callback */
    stria_status status; /* the first failure of the present call */
    double overall;      /* if above 0, the progress that is reported in place of a pass's own */
} file_call;

void record_failure(file_call *call, stria_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Each is false, after recording "NAME: message" unless an earlier failure is the cause. */
#define fail(...) (record_failure(__VA_ARGS__), false)
#define malformed(call, ...) fail(call, STRIA_BAD_FILE, __VA_ARGS__)
#define malformed_at(call, line, format, ...)                                                      \
    malformed(call, "line %" PRId64 ": " format, line, __VA_ARGS__)

/* Records "cannot ACTION: " and what errno says. It is false. */
bool fail_system(file_call *call, stria_status status, const char *action);

/* Zeroed memory, or NULL after a failure. */
void *allocate(file_call *call, int64_t bytes);

/* Memory for a whole matrix, not zeroed. */
void *allocate_large(file_call *call, int64_t bytes);

/* Reports progress; false if the callback cancels. */
bool report_progress(file_call *call, int64_t done, int64_t total);

/* Adds to the string in `text`, ending it with "..." if `size` bytes are too few. */
void append_text(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
