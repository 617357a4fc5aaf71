/* The present call on one file: where its failures and its progress go. */
#ifndef STRIA_IO_COMMON_CALL_H
#define STRIA_IO_COMMON_CALL_H

#include "base/view.h"
#include "base/words.h"
#include "stria/io.h"

#include <inttypes.h>
#include <stdbool.h>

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

/* Passes the status and the message of a call into libstria on to this call. */
bool succeeded(file_call *call, stria_status status);

/* Zeroed memory, or NULL after a failure. */
void *allocate(file_call *call, int64_t bytes);

/* Memory for a whole matrix, not zeroed. */
void *allocate_large(file_call *call, int64_t bytes);

/* Reports progress; false if the callback cancels. */
bool report_progress(file_call *call, int64_t done, int64_t total);

#endif
