#include "cli/solve/report.h"

#include "base/blank_report.h"
#include "cli/matrix_file.h"

#include <math.h>

stria_report empty_report(void)
{
    stria_report report = blank_report();

    report.n = report.right_hand_sides = -1;
    return report;
}

const char *device_name(stria_device device)
{
    if (device == STRIA_DEVICE_AUTO)
        return NULL;
    return device == STRIA_DEVICE_GPU ? "gpu" : "cpu";
}

const char *tier_name(stria_tier tier)
{
    static const char *const names[] = {"in_core", "host_memory", "disk"};

    return names[tier];
}

void print_diagnostic(FILE *to, const char *label, double value)
{
    if (!isnan(value))
        (void)fprintf(to, LABEL "%.3g\n", label, value);
}

void print_method(FILE *to, stria_status status, const char *method, const char *fallback,
                  int64_t refinement_steps)
{
    (void)fprintf(to, LABEL "%s\n", "status", stria_status_name(status));
    (void)fprintf(to, LABEL "%s\n", "method", method);
    if (fallback[0])
        (void)fprintf(to, LABEL "%s\n", "fallback", fallback);
    if (refinement_steps > 0)
        (void)fprintf(to, LABEL "%" PRId64 "\n", "refinement steps", refinement_steps);
}

void print_diagnostics(FILE *to, const stria_report *report)
{
    print_method(to, report->status, report->method, report->fallback, report->refinement_steps);
    if (!report->residual_checked && report->right_hand_sides > 0)
        (void)fprintf(to, LABEL "not checked\n", "residual");
    print_diagnostic(to, "backward error", report->backward_error);
    print_diagnostic(to, "forward error <=", report->forward_error);
    print_diagnostic(to, "rcond", report->rcond);
    print_diagnostic(to, "rcond, scaled", report->equilibrated ? report->rcond_equilibrated : NAN);
    print_diagnostic(to, "pivot growth", report->pivot_growth);
    if (isnan(report->log_abs_det))
        return;
    if (report->det_sign[1] == 0)
        (void)fprintf(to, LABEL "%.6g, sign %+.0f\n", "log |det|", report->log_abs_det,
                      report->det_sign[0]);
    else
        (void)fprintf(to, LABEL "%.6g, sign %.4f%+.4fi\n", "log |det|", report->log_abs_det,
                      report->det_sign[0], report->det_sign[1]);
}

void print_tier(FILE *to, stria_tier tier)
{
    static const char *const places[] = {"in core", "in host memory", "on disk"};

    (void)fprintf(to, LABEL "%s\n", "factors", places[tier]);
}

void print_traffic(FILE *to, stria_traffic traffic)
{
    if (traffic.read > 0 || traffic.written > 0)
        (void)fprintf(to, LABEL "%s read, %s written\n", "files",
                      format_size((double)traffic.read).text,
                      format_size((double)traffic.written).text);
    if (traffic.to_gpu > 0 || traffic.from_gpu > 0)
        (void)fprintf(to, LABEL "%s to the GPU, %s back\n", "transfers",
                      format_size((double)traffic.to_gpu).text,
                      format_size((double)traffic.from_gpu).text);
}

void print_report(FILE *to, const stria_report *report)
{
    print_diagnostics(to, report);
    if (report->tier == STRIA_TIER_IN_CORE && report->traffic.read == 0)
        return;
    print_tier(to, report->tier);
    if (report->resumed_columns > 0)
        (void)fprintf(to, LABEL "%" PRId64 " columns\n", "resumed after", report->resumed_columns);
    print_traffic(to, report->traffic);
    (void)fprintf(to, LABEL "%.3g s\n", "waited for files", report->io_wait_seconds);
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

void add_report_fields(json_t *to, const stria_report *report)
{
    static const char *const precisions[] = {NULL, "full", "mixed"};

    add_factor_fields(to, report);
    add_count(to, "right_hand_sides", report->right_hand_sides, 0);
    add_value(to, "residual_checked", "b", report->residual_checked);
    add_number(to, "backward_error", report->backward_error);
    add_number(to, "forward_error", report->forward_error);
    add_count(to, "zero_pivot", report->zero_pivot, 1);
    add_integer(to, "refinement_steps", report->refinement_steps);
    add_text(to, "precision", precisions[report->precision]);
    add_text(to, "fallback", report->fallback[0] ? report->fallback : NULL);
    add_text(to, "tier", device_name(report->device) ? tier_name(report->tier) : NULL);
    add_traffic_fields(to, report->traffic);
    add_number(to, "io_wait_seconds", report->io_wait_seconds);
    add_integer(to, "resumed_columns", report->resumed_columns);
}
