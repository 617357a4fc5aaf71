/* What a run says on its way and at its end. */
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/solve/report.h"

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
    add_text(self->notes, NULL, text);
    clear_progress_bar();
    if (!self->given.quiet)
        (void)fprintf(stderr, "stria: note: %s\n", text);
}

bool wants_summary(const run *self)
{
    clear_progress_bar();
    return !self->given.json && !self->given.quiet;
}

void begin_json(run *self)
{
    self->fields = self->given.json ? create_json_object() : NULL;
    add_value(self->fields, "status", "n");
    add_value(self->fields, "device", "n");
    add_value(self->fields, "message", "n");
    self->notes = add_value(self->fields, "notes", "[]");
}

/* False if memory ran out, and the object says only that. */
static bool end_json(run *self, const subcommand *chosen, stria_status status, const char *message)
{
    const bool has_report = chosen && chosen->has_report;
    const stria_device device = self->report.device;

    add_text(self->fields, "status", stria_status_name(status));
    add_text(self->fields, "device", device_name(has_report || device ? device : STRIA_DEVICE_CPU));
    add_text(self->fields, "message", status == STRIA_OK ? NULL : message);
    if (has_report)
        add_report_fields(self->fields, &self->report);
    return print_json(self->fields);
}

static const char *describe_stop(run *self)
{
    stria_fail(self->context, STRIA_CANCELLED, "interrupted; %s",
               self->interruption[0] ? self->interruption : "no output file was written");
    return stria_message(self->context);
}

int conclude(run *self, const subcommand *chosen, stria_status status)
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
    if (self->given.json && !end_json(self, chosen, status, message))
        status = STRIA_OUT_OF_MEMORY;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "stria: standard output: cannot write: %s\n", strerror(errno));
        status = STRIA_IO_ERROR;
    }
    if (status == STRIA_CANCELLED)
        pass_on_signal();
    return (int)stria_status_kind_of(status);
}
