/* What a run says on its way and at its end. */
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void note(run *self, const char *format, ...)
{
    char text[2048];
    va_list values;

    va_start(values, format);
    (void)vsnprintf(text, sizeof text, format, values);
    va_end(values);
    json_string(&self->notes, NULL, text);
    clear_progress_bar();
    if (!self->given.quiet)
        (void)fprintf(stderr, "stria: note: %s\n", text);
}

/* False if memory ran out, and the object says only that. */
static bool print_json(run *self, const command *chosen, stria_status status, const char *message)
{
    const bool has_report = chosen && chosen->has_report;
    json all = {0};

    json_string(&all, "status", stria_status_name(status));
    json_string(
        &all, "device",
        device_name(has_report || self->report.device ? self->report.device : STRIA_DEVICE_CPU));
    if (has_report)
        add_report_fields(&all, &self->report);
    json_splice(&all, &self->fields);
    json_string(&all, "message", status == STRIA_OK ? NULL : message);
    json_open(&all, "notes", '[');
    json_splice(&all, &self->notes);
    json_close(&all, ']');

    const bool is_whole = !all.is_incomplete;
    printf("{%s}\n", is_whole ? all.text : "\"status\": \"out_of_memory\", \"device\": null");
    json_free(&all);
    return is_whole;
}

static const char *describe_stop(run *self)
{
    stria_fail(self->context, STRIA_CANCELLED, "interrupted; %s",
               self->interruption[0] ? self->interruption : "no output file was written");
    return stria_message(self->context);
}

int conclude(run *self, const command *chosen, stria_status status)
{
    const bool has_answer = self->has_answer || status == STRIA_ILL_CONDITIONED ||
                            status == STRIA_INACCURATE || status == STRIA_UNFINISHED;
    const char *message = self->context ? stria_message(self->context) : "out of memory";

    clear_progress_bar();
    if (status == STRIA_CANCELLED)
        message = describe_stop(self);
    if (status != STRIA_OK) {
        (void)fflush(stdout);
        (void)fprintf(stderr, "stria: %s%s\n", has_answer ? "warning: " : "", message);
    }
    if (self->given.json && !print_json(self, chosen, status, message))
        status = STRIA_OUT_OF_MEMORY;
    json_free(&self->fields);
    json_free(&self->notes);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "stria: standard output: cannot write: %s\n", strerror(errno));
        status = STRIA_IO_ERROR;
    }
    if (status == STRIA_CANCELLED)
        pass_on_signal();
    return (int)stria_status_kind_of(status);
}
