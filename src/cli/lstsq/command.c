/* stria lstsq */
#include "cli/lstsq/report.h"
#include "cli/progress.h"
#include "cli/solve/plan.h"
#include "cli/solve/system.h"

#include <stdlib.h>

/* A fit from files. The matrix of the problem is what is left of A's file after --augmented has
 * taken its last column, and its transpose with --transpose. */
typedef struct fit_files {
    system_files system;
    int64_t file_cols; /* that belong to the matrix */
    int64_t rows, cols, nrhs;
    stria_lstsq_options options;
} fit_files;

static stria_lstsq_options take_options(run *self)
{
    const char *text = self->given.rank_tolerance;
    char *end = NULL;
    const double tolerance = text ? strtod(text, &end) : 0;

    if (text && (*end || !(tolerance > 0 && tolerance < 1)))
        bad_usage(self, "--rank-tolerance cannot be \"%s\": it takes a number between 0 and 1",
                  text);
    return (stria_lstsq_options){sizeof(stria_lstsq_options), .method = self->given.lstsq_method,
                                 .rank_tolerance = tolerance};
}

static void open_a(run *self, fit_files *fit)
{
    const arguments *given = &self->given;
    matrix_file *a = &fit->system.a;

    *a = open_matrix_file(self, given->operands[0]);

    const int64_t file_rows = stria_array_rows(&a->array);
    fit->file_cols = stria_array_cols(&a->array) - given->augmented;
    fit->rows = given->transpose ? fit->file_cols : file_rows;
    fit->cols = given->transpose ? file_rows : fit->file_cols;
    fit->system.type = fit->system.matrix_type = a->array.type;
    if (a->array.axes > 2)
        refuse_shape(self, a, "not a matrix");
    if (file_rows == 0 || stria_array_cols(&a->array) == 0)
        refuse_shape(self, a, "which is empty");
    if (fit->file_cols == 0)
        refuse_shape(self, a, "but --augmented needs columns of A before the last, b");
}

/* X has as many axes as B, and is a row if B is. */
static void open_b(run *self, fit_files *fit)
{
    system_files *system = &fit->system;
    stria_array *x = &system->answer;

    if (self->given.augmented)
        *x = (stria_array){.axes = 1};
    else
        open_rhs_of_height(self, system, fit->rows);

    const bool is_row = is_row_vector(x, fit->rows);
    fit->nrhs = is_row ? 1 : stria_array_cols(x);
    x->shape[is_row] = fit->cols;
    x->size = sizeof *x;
    x->type = system->matrix_type = system->type;
}

static stria_plan plan_fit(run *self, const fit_files *fit)
{
    const system_files *system = &fit->system;
    const int64_t size = (int64_t)stria_type_size(system->type);
    stria_plan plan = {.size = sizeof plan};
    stria_job job = {sizeof job, system->type,  fit->cols,
                     fit->nrhs,  .may_load = 1, .held = (fit->rows + fit->cols) * fit->nrhs * size};
    stria_status status = stria_reader_plan_columns(system->a.reader, job.type, fit->file_cols,
                                                    &job.staging_memory, &job.staged);

    if (status == STRIA_OK)
        status = stria_plan_lstsq(self->context, &job, fit->rows, &plan);
    adopt_plan(self, &system->a, &job, &plan, status);
    return plan;
}

static void carry_out(run *self, fit_files *fit, const stria_plan *plan)
{
    system_files *system = &fit->system;
    char name[PATH_MAX];

    load_rhs(self, system, plan);

    stria_source a = source_of(self, system, plan, fit->file_cols);
    a.n = fit->cols;
    if (self->given.transpose)
        transpose_source(&a, name);

    const stria_matrix b = rhs_of(system, fit->file_cols);
    const stria_matrix x =
        allocate_matrix(self, "the answer", system->type, stria_array_rows(&system->answer),
                        stria_array_cols(&system->answer), STRIA_ORDER_COLUMNS);
    const bool is_row = b.rows != fit->rows;
    const double start = seconds_now();
    const stria_status status =
        stria_lstsq_source(self->context, &a, fit->rows, is_row ? transposed(b) : b,
                           is_row ? transposed(x) : x, &fit->options, &self->fit);

    system->seconds = seconds_now() - start;
    self->report.device = self->fit.device;
    if (status == STRIA_OK && self->fit.rank < least(fit->rows, fit->cols))
        note(self,
             "%s has rank %" PRId64 ", so many answers fit equally well: X has the least norm",
             system->a.name, self->fit.rank);
    finish_system(self, system, x, status);
}

static void lstsq(run *self)
{
    fit_files fit = {.system.summarize = print_fit_summary};

    check_system_operands(self, "lstsq");
    if (self->given.augmented && self->given.transpose)
        bad_usage(self, "lstsq cannot take --augmented with --transpose");
    fit.options = take_options(self);
    open_a(self, &fit);
    open_b(self, &fit);
    check_answer_and_device(self, &fit.system);

    const stria_plan plan = plan_fit(self, &fit);
    if (!self->given.dry_run)
        carry_out(self, &fit, &plan);
}

const subcommand lstsq_command = {
    .name = "lstsq",
    .usage = "A B [-o X]",
    .summary = "find the X that minimizes |B - A X|, for A of any shape and rank",
    .details = "B is a vector or has a column for each right-hand side. If several X fit equally\n"
               "well, the one of least norm is given. A matrix too large for memory is streamed.\n"
               "With --augmented, the last column of the one file is b.\n"
               "Without -o, X is printed as text.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SYSTEM | FLAGS_LSTSQ | FLAGS_SOLVER | FLAGS_MEMORY |
                   FLAGS_PLAN | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 2,
    .has_fit = true,
    .perform = lstsq,
};
