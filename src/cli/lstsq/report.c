#include "cli/lstsq/report.h"

#include "cli/format.h"
#include "cli/solve/report.h"

#include <math.h>

stria_lstsq_report empty_fit_report(void)
{
    return (stria_lstsq_report){.size = sizeof(stria_lstsq_report),
                                .right_hand_sides = -1,
                                .residual_norm = NAN,
                                .forward_error = NAN,
                                .rcond = NAN,
                                .rcond_equilibrated = NAN};
}

void print_fit_summary(run *self, FILE *to, double seconds)
{
    const stria_lstsq_report *report = &self->fit;

    (void)fprintf(to,
                  "Fitted %" PRId64 " unknown%s to %" PRId64 " equation%s with %" PRId64
                  " right-hand side%s on the %s in %.3g s\n",
                  report->cols, plural(report->cols), report->rows, plural(report->rows),
                  report->right_hand_sides, plural(report->right_hand_sides),
                  device_description(self, report->device), seconds);
    print_method(to, report->status, report->method, report->fallback, report->refinement_steps);
    (void)fprintf(to, LABEL "%" PRId64 "\n", "rank", report->rank);
    (void)fprintf(to, LABEL "%.6g\n", "residual norm", report->residual_norm);
    print_diagnostic(to, "forward error <=", report->forward_error);
    print_diagnostic(to, "rcond", report->rcond);
    print_diagnostic(to, "rcond, scaled", report->rcond_equilibrated);
    if (report->matrix_streamed) {
        (void)fprintf(to, LABEL "%" PRId64 "\n", "passes over A", report->passes);
        print_traffic(to, report->traffic);
    }
}

void add_fit_fields(json_t *to, const stria_lstsq_report *report)
{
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
