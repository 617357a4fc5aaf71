/* The end of a solve: the answer, the summary, and the message if something is wrong. */
#include "cli/solve/system.h"

#include <math.h>

/* The solver knows neither the name of B's file nor how a matrix was cut or turned. */
static void blame_non_finite(run *self, const matrix_file *file, int64_t first_col)
{
    const stria_matrix a = file->matrix;
    const bool by_rows = file->array.order == STRIA_ORDER_ROWS;

    for (int64_t k = 0; a.data && k < a.rows * a.cols; k++) {
        const int64_t i = by_rows ? k / a.cols : k % a.rows;
        const int64_t j = by_rows ? k % a.cols : k / a.rows;

        for (int part = 0; part < parts_of(a.type); part++) {
            const double value = part_at(a, i, j, part);

            if (!isfinite(value))
                fail_run(self, STRIA_NON_FINITE, "%s: row %" PRId64 ", column %" PRId64 " is %s",
                         file->name, i + 1, first_col + j + 1,
                         isnan(value) ? "NaN" : "infinite (Inf)");
        }
    }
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

static void summarize(const run *self, const system_files *system)
{
    const int64_t nrhs = system->fit ? self->fit.right_hand_sides : self->report.right_hand_sides;

    if (system->fit)
        say(self, "Fitted %s to ", format_count(system->unknowns, "unknown").text);
    else
        say(self, "Solved ");
    say(self, "%s with %s on the %s in %.3g s\n", format_count(system->equations, "equation").text,
        format_count(nrhs, "right-hand side").text, device_description(self), system->seconds);
    (system->fit ? say_fit_report : say_report)(self);
}

static void write_answer(run *self, const system_files *system, stria_matrix x)
{
    const char *path = self->given.output ? self->given.output : "-";

    require(self, stria_set_options(self->context, &self->given.options));
    write_array(self, path, system->answer, x);
    add_text(self->fields, "output", path);
    summarize(self, system);
    say_written(self, path);
}

void finish_system(run *self, const system_files *system, stria_matrix x, stria_status status)
{
    const arguments *given = &self->given;
    const int64_t left_of_b = stria_array_cols(&system->a.array) - system->b.matrix.cols;

    set_outcome(self, status);
    add_text(self->fields, "type", type_name(system->type));
    add_number(self->fields, "seconds", system->seconds);
    if (status == STRIA_NON_FINITE) {
        blame_non_finite(self, &system->a, 0);
        blame_non_finite(self, &system->b, given->augmented ? left_of_b : 0);
    }
    if (status != STRIA_OK && status != STRIA_ILL_CONDITIONED && status != STRIA_INACCURATE)
        return;
    if (system->saved.name && !system->a.reader)
        note(self, "no residual was checked, as only the factors were given: add --matrix A");
    stria_trim(self->context);
    if (given->json && !given->output)
        add_answer(self, &system->answer, x);
    else
        write_answer(self, system, x);
}
