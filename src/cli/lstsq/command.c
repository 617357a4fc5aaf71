/* stria lstsq */
#include "cli/lstsq/report.h"
#include "cli/progress.h"
#include "cli/solve/plan.h"
#include "cli/solve/system.h"

#include <limits.h>
#include <stdlib.h>

/* A fit from files. The matrix of the problem is what is left of A's file after --augmented has
 * taken its last column, and its transpose with --transpose. */
typedef struct fit_files {
    system_files system;
    int64_t file_cols; /* that belong to the matrix */
    int64_t rows, cols, nrhs;
    stria_lstsq_options options;
    stria_lstsq_report report;
} fit_files;

static stria_status take_options(run *self, stria_lstsq_options *options)
{
    const char *text = self->given.rank_tolerance;
    char *end = NULL;

    *options = (stria_lstsq_options){sizeof *options, .method = self->given.lstsq_method};
    if (!text)
        return STRIA_OK;
    options->rank_tolerance = strtod(text, &end);
    if (*end || !(options->rank_tolerance > 0 && options->rank_tolerance < 1))
        return bad_usage(
            self, "--rank-tolerance cannot be \"%s\": it takes a number between 0 and 1", text);
    return STRIA_OK;
}

static stria_status open_a(run *self, fit_files *fit)
{
    const arguments *given = &self->given;
    matrix_file *a = &fit->system.a;
    const stria_status status = open_matrix_file(self, given->operands[0], &given->reading, a);

    if (status != STRIA_OK)
        return status;

    const int64_t file_rows = stria_array_rows(&a->array);
    fit->file_cols = stria_array_cols(&a->array) - given->augmented;
    fit->rows = given->transpose ? fit->file_cols : file_rows;
    fit->cols = given->transpose ? file_rows : fit->file_cols;
    fit->system.type = fit->system.matrix_type = a->array.type;
    if (a->array.axes > 2)
        return refuse_shape(self, a, "not a matrix");
    if (file_rows == 0 || stria_array_cols(&a->array) == 0)
        return refuse_shape(self, a, "which is empty");
    if (fit->file_cols == 0)
        return refuse_shape(self, a, "but --augmented needs columns of A before the last, b");
    return STRIA_OK;
}

/* X has as many axes as B, and is a row if B is. */
static stria_status open_b(run *self, fit_files *fit)
{
    system_files *system = &fit->system;
    stria_array *x = &system->answer;
    const stria_status status =
        self->given.augmented ? STRIA_OK : open_rhs_of_height(self, system, fit->rows);

    if (status != STRIA_OK)
        return status;
    if (self->given.augmented)
        *x = (stria_array){.axes = 1};

    const bool is_row = is_row_vector(x, fit->rows);
    fit->nrhs = is_row ? 1 : stria_array_cols(x);
    x->shape[is_row] = fit->cols;
    x->size = sizeof *x;
    x->type = system->matrix_type = system->type;
    return STRIA_OK;
}

static stria_status plan_fit(run *self, const fit_files *fit, stria_plan *plan)
{
    const system_files *system = &fit->system;
    const int64_t size = (int64_t)stria_type_size(system->type);
    stria_job job = {sizeof job, system->type,  fit->cols,
                     fit->nrhs,  .may_load = 1, .held = (fit->rows + fit->cols) * fit->nrhs * size};
    stria_status status = stria_reader_plan_columns(system->a.reader, job.type, fit->file_cols,
                                                    &job.staging_memory, &job.staged);

    *plan = (stria_plan){.size = sizeof *plan};
    if (status == STRIA_OK)
        status = stria_plan_lstsq(self->context, &job, fit->rows, plan);
    return adopt_plan(self, &system->a, &job, plan, status);
}

/* Loads B, and loads A or makes its file a source. */
static stria_status read_files(run *self, fit_files *fit, bool loads_a, stria_source *a,
                               stria_matrix *b)
{
    system_files *system = &fit->system;
    const bool is_one_matrix = loads_a && self->given.augmented;
    stria_status status = is_one_matrix ? STRIA_OK : load_rhs(self, system);

    if (status == STRIA_OK)
        status = loads_a ? load_matrix_file(self, &system->a, system->type)
                         : stria_reader_columns(system->a.reader, system->type, fit->file_cols, a);
    if (status != STRIA_OK)
        return status;
    if (loads_a)
        a->matrix = columns(system->a.matrix, between(0, fit->file_cols));
    *b = is_one_matrix ? column(system->a.matrix, fit->file_cols) : system->b.matrix;
    return STRIA_OK;
}

static stria_status run_solver(run *self, fit_files *fit, stria_source a, stria_matrix b,
                               stria_matrix x)
{
    const bool is_row = b.rows != fit->rows;
    const double start = seconds_now();
    char name[PATH_MAX];

    a.name = fit->system.a.name;
    a.type = x.type;
    a.n = fit->cols;
    if (self->given.transpose)
        transpose_source(&a, name);

    const stria_status status =
        stria_lstsq_source(self->context, &a, fit->rows, is_row ? transposed(b) : b,
                           is_row ? transposed(x) : x, &fit->options, &fit->report);
    fit->system.seconds = seconds_now() - start;
    self->report.device = fit->report.device;
    return status;
}

static stria_status carry_out(run *self, fit_files *fit, bool loads_a)
{
    const stria_array *answer = &fit->system.answer;
    stria_source a = {.size = sizeof a};
    stria_matrix b = {0};
    stria_matrix x = {0};
    stria_status status = read_files(self, fit, loads_a, &a, &b);

    if (status == STRIA_OK)
        status = allocate_matrix(self, "the answer", answer->type, stria_array_rows(answer),
                                 stria_array_cols(answer), STRIA_ORDER_COLUMNS, &x);
    if (status != STRIA_OK)
        return status;
    status = run_solver(self, fit, a, b, x);
    if (status == STRIA_OK && fit->report.rank < least(fit->rows, fit->cols))
        note(self,
             "%s has rank %" PRId64 ", so many answers fit equally well: X has the least norm",
             fit->system.a.name, fit->report.rank);
    status = finish_system(self, &fit->system, x, status);
    free(x.data);
    return status;
}

static void summarize(run *self, const system_files *system, FILE *to)
{
    print_fit_summary(self, to, &((const fit_files *)system)->report, system->seconds);
}

static stria_status fit_from_files(run *self, fit_files *fit)
{
    stria_plan plan;
    stria_status status = check_system_operands(self, "lstsq");

    if (status == STRIA_OK && self->given.augmented && self->given.transpose)
        return bad_usage(self, "lstsq cannot take --augmented with --transpose");
    if (status == STRIA_OK)
        status = take_options(self, &fit->options);
    if (status == STRIA_OK)
        status = open_a(self, fit);
    if (status == STRIA_OK)
        status = open_b(self, fit);
    if (status == STRIA_OK)
        status = check_answer_and_device(self, &fit->system);
    if (status == STRIA_OK)
        status = plan_fit(self, fit, &plan);
    if (status != STRIA_OK || self->given.dry_run)
        return status;
    return carry_out(self, fit, plan.loads_matrix);
}

static stria_status lstsq(run *self)
{
    fit_files fit = {.system.summarize = summarize, .report = empty_fit_report()};
    const stria_status status = fit_from_files(self, &fit);

    add_fit_fields(self->fields, &fit.report);
    close_system(&fit.system);
    return status;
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
    .perform = lstsq,
};
