#include "cli/solve/saved.h"

#include "cli/solve/report.h"

#include <stdlib.h>

/* Enough for long reads. Without a budget the solver would take panels of 512 columns. */
enum { INSPECTION_COLUMNS = 512, INSPECTION_BYTES = 16 << 20 };

/* The budget waits for the plan, which can say how much would do. Opening takes a few vectors. */
stria_status describe_saved(run *self, const char *path, matrix_file *file, stria_report *report)
{
    stria_factors *factors = NULL;
    stria_status status = stria_set_options(self->context, NULL);

    *report = empty_report();
    if (status == STRIA_OK)
        status = stria_factors_open(self->context, path, NULL, &factors, report);
    file->name = path;
    file->array = (stria_array){
        .type = stria_factors_type(factors), .axes = 2, .shape = {report->n, report->n}};
    stria_factors_destroy(factors);
    if (status != STRIA_OK && status != STRIA_ILL_CONDITIONED) /* which is a solve's to report */
        return status;
    return stria_set_options(self->context, &self->given.options);
}

/* A solve reads every column of the factors, and checks its checksum. */
static stria_status read_through(run *self, const matrix_file *file)
{
    const stria_type type = file->array.type;
    stria_options options = self->given.options;
    stria_matrix zeros = {0};
    stria_status status =
        allocate_matrix(self, file->name, type, file->array.shape[0], 1, STRIA_ORDER_ROWS, &zeros);

    options.memory = INSPECTION_BYTES + INSPECTION_COLUMNS * bytes_in(zeros);
    if (status == STRIA_OK)
        status = stria_set_options(self->context, &options);
    if (status == STRIA_OK) {
        memset(zeros.data, 0, (size_t)bytes_in(zeros));
        status =
            stria_solve_saved(self->context, STRIA_PLAIN, file->name, NULL, zeros, zeros, NULL);
    }
    free(zeros.data);
    return stria_status_kind_of(status) == STRIA_KIND_NUMERICAL ? STRIA_OK : status;
}

stria_status inspect_saved(run *self, const char *path)
{
    matrix_file file = {0};
    stria_report report;
    stria_status status = describe_saved(self, path, &file, &report);

    if (status == STRIA_OK)
        status = read_through(self, &file);
    if (status != STRIA_OK)
        return status;

    json_t *to = self->fields;
    add_text(to, "format", "factors");
    add_text(to, "type", type_name(file.array.type));
    add_integers(to, "shape", file.array.shape, 2);
    add_factor_fields(to, &report);
    if (!wants_summary(self))
        return STRIA_OK;
    printf("%s\n" LABEL "LU factors; every checksum matches\n", path, "format");
    printf(LABEL "%s, %s\n", "matrix", format_shape(&file.array).text, type_name(file.array.type));
    print_diagnostics(stdout, &report);
    return STRIA_OK;
}
