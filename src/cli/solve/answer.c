/* The end of a solve: the answer, the summary, and the message if something is wrong. */
#include "cli/progress.h"
#include "cli/solve/report.h"
#include "cli/solve/system.h"

#include <math.h>

/* The solver knows neither the name of B's file nor how a matrix was cut or turned. */
static bool blame_non_finite(run *self, const matrix_file *file, int64_t first_col)
{
    const stria_matrix a = file->matrix;
    const bool by_rows = file->array.order == STRIA_ORDER_ROWS;

    for (int64_t k = 0; a.data && k < a.rows * a.cols; k++) {
        const int64_t i = by_rows ? k / a.cols : k % a.rows;
        const int64_t j = by_rows ? k % a.cols : k / a.rows;

        for (int part = 0; part < parts_of(a.type); part++) {
            const double value = part_at(a, i, j, part);

            if (!isfinite(value))
                return stria_fail(self->context, STRIA_NON_FINITE,
                                  "%s: row %" PRId64 ", column %" PRId64 " is %s", file->name,
                                  i + 1, first_col + j + 1,
                                  isnan(value) ? "NaN" : "infinite (Inf)");
        }
    }
    return false;
}

static stria_status write_answer(run *self, const char *path, stria_array array, stria_matrix x)
{
    const stria_status status = stria_set_options(self->context, &self->given.options);

    if (is_standard_output(path))
        yield_terminal();
    return status == STRIA_OK ? write_array(self, path, array, x) : status;
}

/* A complex number is [real, imaginary]. */
static void add_rows(json_t *to, stria_matrix x, int64_t first, int64_t count, bool as_lists)
{
    for (int64_t i = first; i < first + count; i++) {
        json_t *row = as_lists ? add_value(to, NULL, "[]") : to;

        for (int64_t j = 0; j < x.cols; j++) {
            json_t *element = parts_of(x.type) == 2 ? add_value(row, NULL, "[]") : row;

            for (int part = 0; part < parts_of(x.type); part++)
                add_number(element, NULL, part_at(x, i, j, part));
        }
    }
}

/* An empty list takes room as a number does. */
static bool is_printable(const stria_array *array)
{
    int64_t entries = 1;

    for (int i = 0; i < array->axes && array->shape[i] > 0; i++)
        entries *= array->shape[i];
    return entries <= MOST_PRINTED;
}

void add_answer(run *self, const stria_array *array, stria_matrix x)
{
    if (!is_printable(array)) {
        note(self, "the answer is too large for --json and was not kept: give -o FILE");
        return;
    }

    json_t *to = add_value(self->fields, "x", "[]");
    if (array->axes < 3)
        add_rows(to, x, 0, x.rows, array->axes == 2);
    for (int64_t t = 0; array->axes == 3 && t < array->shape[0]; t++)
        add_rows(add_value(to, NULL, "[]"), x, t * array->shape[1], array->shape[1], true);
}

static void summarize_solve(run *self, const system_files *system, FILE *to)
{
    const stria_report *report = &self->report;

    (void)fprintf(to,
                  "Solved %" PRId64 " equation%s with %" PRId64 " right-hand side%s on the %s in "
                  "%.3g s\n",
                  report->n, plural(report->n), report->right_hand_sides,
                  plural(report->right_hand_sides), device_description(self, report->device),
                  system->seconds);
    print_report(to, report);
}

static void print_summary(run *self, const system_files *system, const char *path)
{
    FILE *to = is_standard_output(path) ? stderr : stdout;

    (system->summarize ? system->summarize : summarize_solve)(self, system, to);
    if (to == stdout)
        printf("Wrote %s\n", path);
}

static stria_status deliver(run *self, const system_files *system, stria_matrix x)
{
    const arguments *given = &self->given;
    const char *path = given->output ? given->output : "-";

    if (given->json && !given->output) {
        add_answer(self, &system->answer, x);
        return STRIA_OK;
    }

    const stria_status status = write_answer(self, path, system->answer, x);
    if (status != STRIA_OK)
        return status;
    add_text(self->fields, "output", path);
    if (wants_summary(self))
        print_summary(self, system, path);
    return STRIA_OK;
}

stria_status finish_system(run *self, const system_files *system, stria_matrix x,
                           stria_status status)
{
    char message[1024];

    (void)snprintf(message, sizeof message, "%s", stria_message(self->context));
    add_text(self->fields, "type", type_name(system->type));
    add_number(self->fields, "seconds", system->seconds);
    if (status == STRIA_OK || status == STRIA_ILL_CONDITIONED || status == STRIA_INACCURATE) {
        if (system->saved.name && !system->a.reader)
            note(self, "no residual was checked, as only the factors were given: add --matrix A");
        stria_trim(self->context);

        const stria_status delivery = deliver(self, system, x);

        if (delivery != STRIA_OK)
            return delivery;
    }
    if (status == STRIA_NON_FINITE &&
        (blame_non_finite(self, &system->a, 0) ||
         blame_non_finite(self, &system->b,
                          self->given.augmented
                              ? stria_array_cols(&system->a.array) - system->b.matrix.cols
                              : 0)))
        return status;
    return status == STRIA_OK ? status : stria_fail(self->context, status, "%s", message);
}
