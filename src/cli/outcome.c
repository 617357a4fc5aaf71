/* What a run says on its way and at its end. */
#include "cli/progress.h"
#include "cli/report.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void set_outcome(run *self, stria_status status)
{
    self->status = status;
    (void)snprintf(self->message, sizeof self->message, "%s",
                   self->context ? stria_message(self->context) : "out of memory");
}

void end_run(run *self, stria_status status)
{
    set_outcome(self, status);
    longjmp(self->end, 1);
}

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

void say(const run *self, const char *format, ...)
{
    va_list values;

    if (!self->summary)
        return;
    clear_progress_bar();
    va_start(values, format);
    (void)vfprintf(self->summary, format, values);
    va_end(values);
}

void say_written(const run *self, const char *path)
{
    if (path && self->summary == stdout)
        say(self, "Wrote %s\n", path);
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
static bool end_json(run *self, const subcommand *chosen)
{
    add_text(self->fields, "status", stria_status_name(self->status));
    add_text(self->fields, "device", self->report.device == STRIA_DEVICE_GPU ? "gpu" : "cpu");
    add_text(self->fields, "message", self->status == STRIA_OK ? NULL : self->message);
    if (chosen && chosen->add_report)
        chosen->add_report(self);
    return print_json(self->fields);
}

int conclude(run *self, const subcommand *chosen)
{
    stria_status status = self->status;
    const bool has_answer = self->has_answer || status == STRIA_ILL_CONDITIONED ||
                            status == STRIA_INACCURATE || status == STRIA_UNFINISHED;

    clear_progress_bar();
    if (status == STRIA_CANCELLED)
        set_outcome(self, stria_fail(self->context, status, "interrupted; %s",
                                     self->interruption[0] ? self->interruption
                                                           : "no output file was written"));
    if (status != STRIA_OK) {
        (void)fflush(stdout);
        (void)fprintf(stderr, "stria: %s%s\n", has_answer ? "warning: " : "", self->message);
    }
    if (self->given.json && !end_json(self, chosen))
        status = STRIA_OUT_OF_MEMORY;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "stria: standard output: cannot write: %s\n", strerror(errno));
        status = STRIA_IO_ERROR;
    }
    if (status == STRIA_CANCELLED)
        pass_on_signal();
    return (int)stria_status_kind_of(status);
}
