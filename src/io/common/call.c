#include "io/common/call.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

void *allocate(file_call *call, int64_t bytes)
{
    void *memory = calloc((size_t)greatest(bytes, 1), 1);

    if (!memory)
        record_failure(call, STRIA_OUT_OF_MEMORY, "out of memory for %" PRId64 " bytes", bytes);
    return memory;
}

/* Faulting in small pages takes as long as reading a binary file. */
void *allocate_large(file_call *call, int64_t bytes)
{
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = NULL;

    if (bytes < INT64_C(4) * HUGE_PAGE || posix_memalign(&memory, HUGE_PAGE, (size_t)bytes) != 0)
        return allocate(call, bytes);
    madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    return memory;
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

void append_text(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= size - used)
        memcpy(text + size - sizeof "...", "...", sizeof "...");
}
