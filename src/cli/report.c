#include "cli/report.h"

#include <inttypes.h>
#include <math.h>

stria_report empty_report(void)
{
    return (stria_report){.size = sizeof(stria_report),
                          .n = -1,
                          .right_hand_sides = -1,
                          .backward_error = NAN,
                          .forward_error = NAN,
                          .rcond = NAN,
                          .rcond_equilibrated = NAN,
                          .pivot_growth = NAN,
                          .log_abs_det = NAN,
                          .det_sign = {NAN, NAN}};
}

const char *device_name(stria_device device)
{
    if (device == STRIA_DEVICE_AUTO)
        return NULL;
    return device == STRIA_DEVICE_GPU ? "gpu" : "cpu";
}

#define LABEL "  %-18s"

static void print_figure(FILE *to, const char *label, double value)
{
    if (!isnan(value))
        (void)fprintf(to, LABEL "%.3g\n", label, value);
}

void print_report(FILE *to, const stria_report *report)
{
    (void)fprintf(to, LABEL "%s\n", "status", stria_status_name(report->status));
    (void)fprintf(to, LABEL "%s\n", "method", report->method);
    if (report->fallback[0])
        (void)fprintf(to, LABEL "%s\n", "fallback", report->fallback);
    if (report->refinement_steps > 0)
        (void)fprintf(to, LABEL "%" PRId64 "\n", "refinement steps", report->refinement_steps);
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

static void add_count(json *to, const char *key, int64_t value, int64_t least)
{
    if (value >= least)
        json_integer(to, key, value);
    else
        json_null(to, key);
}

void add_report_fields(json *to, const stria_report *report)
{
    static const char *const precisions[] = {NULL, "full", "mixed"};

    add_count(to, "n", report->n, 0);
    add_count(to, "right_hand_sides", report->right_hand_sides, 0);
    json_number(to, "backward_error", report->backward_error);
    json_number(to, "forward_error", report->forward_error);
    json_number(to, "rcond", report->rcond);
    json_number(to, "rcond_equilibrated", report->rcond_equilibrated);
    json_number(to, "pivot_growth", report->pivot_growth);
    json_number(to, "log_abs_det", report->log_abs_det);
    json_open(to, "det_sign", '[');
    json_number(to, NULL, report->det_sign[0]);
    json_number(to, NULL, report->det_sign[1]);
    json_close(to, ']');
    add_count(to, "zero_pivot", report->zero_pivot, 1);
    json_integer(to, "refinement_steps", report->refinement_steps);
    json_boolean(to, "equilibrated", report->equilibrated);
    json_string(to, "precision", precisions[report->precision]);
    json_string(to, "method", report->method[0] ? report->method : NULL);
    json_string(to, "fallback", report->fallback[0] ? report->fallback : NULL);
}
