#include "cli/report.h"

#include "cli/operand.h"
#include "solve/blank_report.h"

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

static void print_figure(FILE *to, const char *label, double value)
{
    if (!isnan(value))
        (void)fprintf(to, LABEL "%.3g\n", label, value);
}

void print_figures(FILE *to, const stria_report *report)
{
    (void)fprintf(to, LABEL "%s\n", "status", stria_status_name(report->status));
    (void)fprintf(to, LABEL "%s\n", "method", report->method);
    if (report->fallback[0])
        (void)fprintf(to, LABEL "%s\n", "fallback", report->fallback);
    if (report->refinement_steps > 0)
        (void)fprintf(to, LABEL "%" PRId64 "\n", "refinement steps", report->refinement_steps);
    if (!report->residual_checked && report->right_hand_sides > 0)
        (void)fprintf(to, LABEL "not checked\n", "residual");
    print_figure(to, "backward error", report->backward_error);
    print_figure(to, "forward error <=", report->forward_error);
    print_figure(to, "rcond", report->rcond);
    print_figure(to, "rcond, scaled", report->equilibrated ? report->rcond_equilibrated : NAN);
    print_figure(to, "pivot growth", report->pivot_growth);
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
                      size_in_words((double)traffic.read).text,
                      size_in_words((double)traffic.written).text);
    if (traffic.to_gpu > 0 || traffic.from_gpu > 0)
        (void)fprintf(to, LABEL "%s to the GPU, %s back\n", "transfers",
                      size_in_words((double)traffic.to_gpu).text,
                      size_in_words((double)traffic.from_gpu).text);
}

void print_report(FILE *to, const stria_report *report)
{
    print_figures(to, report);
    if (report->tier == STRIA_TIER_IN_CORE && report->traffic.read == 0)
        return;
    print_tier(to, report->tier);
    if (report->resumed_columns > 0)
        (void)fprintf(to, LABEL "%" PRId64 " columns\n", "resumed after", report->resumed_columns);
    print_traffic(to, report->traffic);
    (void)fprintf(to, LABEL "%.3g s\n", "waited for files", report->io_wait_seconds);
}

void add_count(json *to, const char *key, int64_t value, int64_t least)
{
    if (value >= least)
        json_integer(to, key, value);
    else
        json_null(to, key);
}

void add_traffic_fields(json *to, stria_traffic traffic)
{
    json_integer(to, "bytes_read", traffic.read);
    json_integer(to, "bytes_written", traffic.written);
    json_integer(to, "bytes_to_gpu", traffic.to_gpu);
    json_integer(to, "bytes_from_gpu", traffic.from_gpu);
}

void add_factor_fields(json *to, const stria_report *report)
{
    add_count(to, "n", report->n, 0);
    json_number(to, "rcond", report->rcond);
    json_number(to, "rcond_equilibrated", report->rcond_equilibrated);
    json_number(to, "pivot_growth", report->pivot_growth);
    json_number(to, "log_abs_det", report->log_abs_det);
    json_open(to, "det_sign", '[');
    json_number(to, NULL, report->det_sign[0]);
    json_number(to, NULL, report->det_sign[1]);
    json_close(to, ']');
    json_boolean(to, "equilibrated", report->equilibrated);
    json_string(to, "method", report->method[0] ? report->method : NULL);
}

void add_report_fields(json *to, const stria_report *report)
{
    static const char *const precisions[] = {NULL, "full", "mixed"};

    add_factor_fields(to, report);
    add_count(to, "right_hand_sides", report->right_hand_sides, 0);
    json_boolean(to, "residual_checked", report->residual_checked);
    json_number(to, "backward_error", report->backward_error);
    json_number(to, "forward_error", report->forward_error);
    add_count(to, "zero_pivot", report->zero_pivot, 1);
    json_integer(to, "refinement_steps", report->refinement_steps);
    json_string(to, "precision", precisions[report->precision]);
    json_string(to, "fallback", report->fallback[0] ? report->fallback : NULL);
    json_string(to, "tier", device_name(report->device) ? tier_name(report->tier) : NULL);
    add_traffic_fields(to, report->traffic);
    json_number(to, "io_wait_seconds", report->io_wait_seconds);
    json_integer(to, "resumed_columns", report->resumed_columns);
}
