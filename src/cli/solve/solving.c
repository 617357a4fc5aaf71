/* The work of a solve, on an A that is loaded, streamed from its file, or factored already. */
#include "cli/progress.h"
#include "cli/solve/plan.h"
#include "cli/solve/system.h"

#include <limits.h>
#include <stdlib.h>

/* X takes the place of B, unless B is the more precise: then the library rounds it. */
static stria_type rhs_type_of(const system_files *system)
{
    return system->b.reader ? stria_promote(system->type, system->b.array.type).answer
                            : system->type;
}

static stria_job job_of(const run *self, const system_files *system)
{
    const stria_array *x = &system->answer;
    const stria_type rhs_type = rhs_type_of(system);
    const bool has_factors = system->saved.name != NULL;

    return (stria_job){
        .type = system->matrix_type,
        .rhs_type = rhs_type,
        .right_hand_sides = is_row_vector(x, self->report.n) ? 1 : stria_array_cols(x),
        .factor_path = system->saved.name,
        .has_factors = has_factors,
        .may_load = !has_factors,
        .held = bytes_of(x, rhs_type) + (rhs_type == x->type ? 0 : bytes_of(x, x->type))};
}

stria_status load_rhs(run *self, system_files *system)
{
    const stria_array *a = &subject_of(system)->array;
    const int64_t count = stria_array_cols(&system->answer);
    matrix_file *b = &system->b;

    if (b->reader)
        return load_matrix_file(self, b, rhs_type_of(system));
    b->name = subject_of(system)->name;
    b->array.order = a->order;

    const stria_status status = allocate_matrix(self, b->name, system->type, stria_array_rows(a),
                                                count, b->array.order, &b->matrix);
    if (status == STRIA_OK && self->given.augmented)
        return stria_reader_read_block(system->a.reader, 0, stria_array_cols(a) - count, b->matrix);
    if (status == STRIA_OK)
        set_identity(b->matrix);
    return status;
}

/* As a source, even a loaded matrix has a name for the solver's messages. */
static stria_status load_matrix(run *self, system_files *system, stria_source *a)
{
    const stria_status status = load_matrix_file(self, &system->a, system->matrix_type);

    a->type = system->matrix_type;
    a->name = system->a.name;
    a->matrix = system->a.matrix;
    a->n = a->matrix.cols = a->matrix.rows;
    return status;
}

/* A B that cannot be rounded is the fault of its file. */
static stria_status solve_from_factors(run *self, const system_files *system, const stria_source *a,
                                       stria_matrix b, stria_matrix x)
{
    const stria_operation operation = self->given.transpose ? STRIA_TRANSPOSE : STRIA_PLAIN;
    const stria_status status =
        stria_solve_saved(self->context, operation, system->saved.name, a, b, x, &self->report);

    if (status != STRIA_BAD_ARGUMENT || b.type == x.type ||
        stria_check_rounding(self->context, b, self->report.rcond) == STRIA_OK)
        return status;
    return stria_fail(self->context, STRIA_BAD_FILE, "%s: %s", system->b.name,
                      stria_message(self->context));
}

static stria_status run_solver(run *self, system_files *system, stria_source a, stria_matrix b,
                               stria_matrix x)
{
    const bool is_turned = x.rows != self->report.n;
    char name[PATH_MAX];

    b = is_turned ? transposed(b) : b;
    x = is_turned ? transposed(x) : x;
    if (system->saved.name)
        return solve_from_factors(self, system, a.path ? &a : NULL, b, x);
    if (self->given.transpose)
        transpose_source(&a, name);
    return stria_solve_source(self->context, STRIA_PLAIN, &a, b, x, &self->report);
}

/* In memory, the library has a faster way to the inverse than solving A X = I. */
static stria_status invert(run *self, const stria_source *a, stria_matrix x)
{
    stria_factors *factors = NULL;
    stria_status status =
        stria_factorize_source(self->context, a, NULL, 0, &factors, &self->report);

    if (status == STRIA_OK || status == STRIA_ILL_CONDITIONED)
        status = stria_factors_inverse(factors, x, &self->report);
    stria_factors_destroy(factors);
    return status;
}

static stria_status carry_out(run *self, system_files *system, const stria_plan *plan)
{
    const bool loads_matrix = plan->loads_matrix;
    const bool inverts =
        !system->b.reader && !self->given.augmented && loads_matrix && !plan->matrix_streamed;
    const bool is_one_matrix = loads_matrix && self->given.augmented;
    stria_source a = {.size = sizeof a};

    /* B comes first, as a fault in it shows sooner. */
    stria_status status = is_one_matrix ? STRIA_OK : load_rhs(self, system);
    set_progress_scale(self->report.n, system->matrix_type);
    if (status == STRIA_OK && system->a.reader)
        status = loads_matrix ? load_matrix(self, system, &a)
                              : stria_reader_source(system->a.reader, system->matrix_type, &a);

    const stria_matrix b = is_one_matrix
                               ? columns(system->a.matrix, between(a.n, system->a.matrix.cols))
                               : system->b.matrix;
    stria_matrix x = b;
    if (status == STRIA_OK && b.type != system->type)
        status = allocate_matrix(self, "the answer", system->type, b.rows, b.cols,
                                 system->b.array.order, &x);
    if (status != STRIA_OK)
        return status;

    const double start = seconds_now();
    status = inverts ? invert(self, &a, x) : run_solver(self, system, a, b, x);
    system->seconds = seconds_now() - start;
    status = finish_system(self, system, x, status);
    if (x.data != b.data)
        free(x.data);
    return status;
}

stria_status solve_system(run *self, system_files *system)
{
    stria_plan plan;

    system->answer.size = sizeof system->answer;
    system->answer.type = system->type;
    self->report.n = stria_array_rows(&subject_of(system)->array);

    stria_status status = check_answer_and_device(self, system);
    if (status == STRIA_OK)
        status = plan_job(self, subject_of(system), &system->a, job_of(self, system), &plan);
    if (status != STRIA_OK || self->given.dry_run)
        return status;
    return carry_out(self, system, &plan);
}
