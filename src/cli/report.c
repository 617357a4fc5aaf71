#include "cli/report.h"

#include "base/blank_report.h"
#include "cli/format.h"

void clear_reports(run *self)
{
    self->report = blank_report();
    self->fit = (stria_lstsq_report){.size = sizeof self->fit,
                                     .residual_norm = NAN,
                                     .forward_error = NAN,
                                     .rcond = NAN,
                                     .rcond_equilibrated = NAN};
    self->report.n = self->report.right_hand_sides = self->fit.right_hand_sides = -1;
}

const char *tier_name(stria_tier tier)
{
    static const char *const names[] = {"in_core", "host_memory", "disk"};

    return names[tier];
}

static void say_diagnostic(const run *self, const char *label, double value)
{
    if (!isnan(value))
        say(self, LABEL "%.3g\n", label, value);
}

static void say_method(const run *self, stria_status status, const char *method,
                       const char *fallback, int64_t refinement_steps)
{
    say(self, LABEL "%s\n", "status", stria_status_name(status));
    say(self, LABEL "%s\n", "method", method);
    if (fallback[0])
        say(self, LABEL "%s\n", "fallback", fallback);
    if (refinement_steps > 0)
        say(self, LABEL "%" PRId64 "\n", "refinement steps", refinement_steps);
}

void say_diagnostics(const run *self, const stria_report *report)
{
    say_method(self, report->status, report->method, report->fallback, report->refinement_steps);
    if (!report->residual_checked && report->right_hand_sides > 0)
        say(self, LABEL "not checked\n", "residual");
    say_diagnostic(self, "backward error", report->backward_error);
    say_diagnostic(self, "forward error <=", report->forward_error);
    say_diagnostic(self, "rcond", report->rcond);
    say_diagnostic(self, "rcond, scaled", report->equilibrated ? report->rcond_equilibrated : NAN);
    say_diagnostic(self, "pivot growth", report->pivot_growth);
    if (isnan(report->log_abs_det))
        return;
    if (report->det_sign[1] == 0)
        say(self, LABEL "%.6g, sign %+.0f\n", "log |det|", report->log_abs_det,
            report->det_sign[0]);
    else
        say(self, LABEL "%.6g, sign %.4f%+.4fi\n", "log |det|", report->log_abs_det,
            report->det_sign[0], report->det_sign[1]);
}

void say_tier(const run *self, stria_tier tier)
{
    static const char *const places[] = {"in core", "in host memory", "on disk"};

    say(self, LABEL "%s\n", "factors", places[tier]);
}

void say_traffic(const run *self, stria_traffic traffic)
{
    if (traffic.read > 0 || traffic.written > 0)
        say(self, LABEL "%s read, %s written\n", "files", format_size((double)traffic.read).text,
            format_size((double)traffic.written).text);
    if (traffic.to_gpu > 0 || traffic.from_gpu > 0)
        say(self, LABEL "%s to the GPU, %s back\n", "transfers",
            format_size((double)traffic.to_gpu).text, format_size((double)traffic.from_gpu).text);
}

void say_report(const run *self)
{
    const stria_report *report = &self->report;

    say_diagnostics(self, report);
    if (report->tier == STRIA_TIER_IN_CORE && report->traffic.read == 0)
        return;
    say_tier(self, report->tier);
    if (report->resumed_columns > 0)
        say(self, LABEL "%" PRId64 " columns\n", "resumed after", report->resumed_columns);
    say_traffic(self, report->traffic);
    say(self, LABEL "%.3g s\n", "waited for files", report->io_wait_seconds);
}

void say_fit_report(const run *self)
{
    const stria_lstsq_report *report = &self->fit;

    say_method(self, report->status, report->method, report->fallback, report->refinement_steps);
    say(self, LABEL "%" PRId64 "\n", "rank", report->rank);
    say(self, LABEL "%.6g\n", "residual norm", report->residual_norm);
    say_diagnostic(self, "forward error <=", report->forward_error);
    say_diagnostic(self, "rcond", report->rcond);
    say_diagnostic(self, "rcond, scaled", report->rcond_equilibrated);
    if (report->matrix_streamed) {
        say(self, LABEL "%" PRId64 "\n", "passes over A", report->passes);
        say_traffic(self, report->traffic);
    }
}

void add_traffic_fields(json_t *to, stria_traffic traffic)
{
    add_integer(to, "bytes_read", traffic.read);
    add_integer(to, "bytes_written", traffic.written);
    add_integer(to, "bytes_to_gpu", traffic.to_gpu);
    add_integer(to, "bytes_from_gpu", traffic.from_gpu);
}

void add_factor_fields(json_t *to, const stria_report *report)
{
    add_count(to, "n", report->n, 0);
    add_number(to, "rcond", report->rcond);
    add_number(to, "rcond_equilibrated", report->rcond_equilibrated);
    add_number(to, "pivot_growth", report->pivot_growth);
    add_number(to, "log_abs_det", report->log_abs_det);

    json_t *sign = add_value(to, "det_sign", "[]");
    add_number(sign, NULL, report->det_sign[0]);
    add_number(sign, NULL, report->det_sign[1]);
    add_value(to, "equilibrated", "b", report->equilibrated);
    add_text(to, "method", report->method[0] ? report->method : NULL);
}

void add_report_fields(run *self)
{
    static const char *const precisions[] = {NULL, "full", "mixed"};
    const stria_report *report = &self->report;
    json_t *to = self->fields;

    if (!report->device) /* none was chosen */
        add_text(to, "device", NULL);
    add_factor_fields(to, report);
    add_count(to, "right_hand_sides", report->right_hand_sides, 0);
    add_value(to, "residual_checked", "b", report->residual_checked);
    add_number(to, "backward_error", report->backward_error);
    add_number(to, "forward_error", report->forward_error);
    add_count(to, "zero_pivot", report->zero_pivot, 1);
    add_integer(to, "refinement_steps", report->refinement_steps);
    add_text(to, "precision", precisions[report->precision]);
    add_text(to, "fallback", report->fallback[0] ? report->fallback : NULL);
    add_text(to, "tier", report->device ? tier_name(report->tier) : NULL);
    add_traffic_fields(to, report->traffic);
    add_number(to, "io_wait_seconds", report->io_wait_seconds);
    add_integer(to, "resumed_columns", report->resumed_columns);
}

void add_fit_fields(run *self)
{
    const stria_lstsq_report *report = &self->fit;
    json_t *to = self->fields;

    if (!self->report.device)
        add_text(to, "device", NULL);
    add_count(to, "m", report->rows, 1);
    add_count(to, "n", report->cols, 1);
    add_count(to, "right_hand_sides", report->right_hand_sides, 0);
    add_count(to, "rank", isnan(report->rcond) ? -1 : report->rank, 0);
    add_number(to, "residual_norm", report->residual_norm);
    add_number(to, "forward_error", report->forward_error);
    add_number(to, "rcond", report->rcond);
    add_number(to, "rcond_equilibrated", report->rcond_equilibrated);
    add_text(to, "method", report->method[0] ? report->method : NULL);
    add_text(to, "fallback", report->fallback[0] ? report->fallback : NULL);
    add_integer(to, "refinement_steps", report->refinement_steps);
    add_value(to, "matrix_streamed", "b", report->matrix_streamed);
    add_integer(to, "passes", report->passes);
    add_traffic_fields(to, report->traffic);
}
