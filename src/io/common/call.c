#include "io/common/call.h"

#include "base/pages.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void record_failure(file_call *call, stria_status status, const char *format, ...)
{
    char cause[1024];
    va_list arguments;

    if (call->status != STRIA_OK)
        return;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    call->status = stria_fail(call->context, status, "%s: %s", call->name, cause);
}

bool fail_system(file_call *call, stria_status status, const char *action)
{
    char buffer[128];

    return fail(call, status, "cannot %s: %s", action, strerror_r(errno, buffer, sizeof buffer));
}

bool succeeded(file_call *call, stria_status status)
{
    return status == STRIA_OK || fail(call, status, "%s", stria_message(call->context));
}

void *allocate(file_call *call, int64_t bytes)
{
    void *memory = calloc((size_t)greatest(bytes, 1), 1);

    if (!memory)
        record_failure(call, STRIA_OUT_OF_MEMORY, "out of memory for %" PRId64 " bytes", bytes);
    return memory;
}

void *allocate_large(file_call *call, int64_t bytes)
{
    void *memory = allocate_pages((size_t)bytes);

    return memory ? memory : allocate(call, bytes);
}

bool report_progress(file_call *call, int64_t done, int64_t total)
{
    stria_options options = {.size = sizeof options};
    const double own = total > 0 ? (double)least(done, total) / (double)total : 0;
    const double fraction = call->overall > 0 ? call->overall : own;

    if (stria_get_options(call->context, &options) != STRIA_OK || !options.progress ||
        !options.progress(options.progress_data, call->stage, fraction))
        return true;
    return fail(call, STRIA_CANCELLED, "cancelled while %s", call->stage);
}
