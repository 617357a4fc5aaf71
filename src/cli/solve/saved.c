#include "cli/solve/saved.h"

#include "base/blank_report.h"
#include "cli/report.h"

/* Enough for long reads. Without a budget the solver would take panels of 512 columns. */
enum { INSPECTION_COLUMNS = 512, INSPECTION_BYTES = 16 << 20 };

/* The budget waits for the plan, which can say how much would do. Opening takes a few vectors. */
matrix_file describe_saved(run *self, const char *path, stria_report *report)
{
    stria_factors *factors = NULL;

    *report = blank_report();
    require(self, stria_set_options(self->context, NULL));

    const stria_status status = stria_factors_open(self->context, path, NULL, &factors, report);
    const stria_type type = stria_factors_type(factors);
    stria_factors_destroy(factors);
    if (status != STRIA_ILL_CONDITIONED) /* which is a solve's to report */
        require(self, status);
    require(self, stria_set_options(self->context, &self->given.options));
    return (matrix_file){path, .array = {.type = type, .axes = 2, .shape = {report->n, report->n}}};
}

/* A solve reads every column of the factors, and checks its checksum. */
static void read_through(run *self, const matrix_file *file)
{
    const stria_matrix zeros = allocate_matrix(self, file->name, file->array.type,
                                               file->array.shape[0], 1, STRIA_ORDER_ROWS);
    stria_options options = self->given.options;

    options.memory = INSPECTION_BYTES + INSPECTION_COLUMNS * bytes_in(zeros);
    require(self, stria_set_options(self->context, &options));
    memset(zeros.data, 0, (size_t)bytes_in(zeros));

    const stria_status status =
        stria_solve_saved(self->context, STRIA_PLAIN, file->name, NULL, zeros, zeros, NULL);
    if (stria_status_kind_of(status) != STRIA_KIND_NUMERICAL)
        require(self, status);
}

void inspect_saved(run *self, const char *path)
{
    stria_report report;
    const matrix_file file = describe_saved(self, path, &report);
    json_t *to = self->fields;

    read_through(self, &file);
    add_text(to, "format", "factors");
    add_text(to, "type", type_name(file.array.type));
    add_integers(to, "shape", file.array.shape, 2);
    add_factor_fields(to, &report);
    say(self, "%s\n" LABEL "saved factors; every checksum matches\n", path, "format");
    say(self, LABEL "%s, %s\n", "matrix", format_shape(&file.array).text,
        type_name(file.array.type));
    say_diagnostics(self, &report);
}
