/* The work of a solve or a fit, on an A that is loaded, streamed from its file, or factored
 * already. */
#include "cli/progress.h"
#include "cli/solve/system.h"

static stria_type rhs_type_of(const system_files *system)
{
    return system->b.reader ? stria_promote(system->type, system->b.array.type).answer
                            : system->type;
}

/* X takes the place of B, unless it has another shape, or B is the more precise and is rounded. */
static bool replaces_b(const system_files *system, stria_type rhs_type)
{
    return !system->fit && rhs_type == system->type;
}

static stria_job job_of(const system_files *system)
{
    const stria_array *x = &system->answer;
    const stria_type rhs_type = rhs_type_of(system);
    const int64_t nrhs =
        is_row_vector(&system->b.array, system->equations) ? 1 : stria_array_cols(x);
    const int64_t b_bytes = system->equations * nrhs * (int64_t)stria_type_size(rhs_type);
    const bool has_factors = system->saved.name != NULL;

    return (stria_job){.type = system->matrix_type,
                       .rhs_type = rhs_type,
                       .right_hand_sides = nrhs,
                       .factor_path = system->saved.name,
                       .has_factors = has_factors,
                       .may_load = !has_factors,
                       .held = b_bytes + (replaces_b(system, rhs_type) ? 0 : bytes_of(x, x->type))};
}

/* From its own file, from the last columns of A's, or as the identity. One that is loaded with A
 * waits for that. */
static void load_rhs(run *self, system_files *system, const stria_plan *plan)
{
    const stria_array *a = &subject_of(system)->array;
    const int64_t count = stria_array_cols(&system->answer);
    matrix_file *b = &system->b;

    if (b->reader)
        load_matrix_file(self, b, rhs_type_of(system));
    if (b->name || (plan->loads_matrix && self->given.augmented))
        return;
    b->name = subject_of(system)->name;
    b->array.order = a->order;
    b->matrix = allocate_matrix(self, b->name, system->type, stria_array_rows(a), count, a->order);
    if (self->given.augmented)
        require(self, stria_reader_read_block(system->a.reader, 0, stria_array_cols(a) - count,
                                              b->matrix));
    else
        set_identity(b->matrix);
}

/* As a source, even a loaded matrix has a name for the solver's messages. */
static stria_source source_of(run *self, system_files *system, const stria_plan *plan, int64_t cols)
{
    stria_source a = {
        .size = sizeof a, .type = system->matrix_type, .n = cols, .name = system->a.name};

    if (system->a.reader && plan->loads_matrix)
        a.matrix = columns(load_matrix_file(self, &system->a, a.type), between(0, cols));
    else if (system->a.reader)
        require(self, stria_reader_columns(system->a.reader, a.type, cols, &a));
    return a;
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

static stria_status fit(run *self, const system_files *system, const stria_source *a,
                        stria_matrix b, stria_matrix x)
{
    const stria_status status =
        stria_lstsq_source(self->context, a, system->equations, b, x, system->fit, &self->fit);

    self->report.device = self->fit.device;
    if (status == STRIA_OK && self->fit.rank < least(system->equations, system->unknowns))
        note(self,
             "%s has rank %" PRId64 ", so many answers fit equally well: X has the least norm",
             system->a.name, self->fit.rank);
    return status;
}

static stria_status run_solver(run *self, system_files *system, stria_source a, stria_matrix b,
                               stria_matrix x)
{
    const bool is_row = b.rows != system->equations;
    char name[PATH_MAX];

    b = is_row ? transposed(b) : b;
    x = is_row ? transposed(x) : x;
    if (system->saved.name)
        return solve_from_factors(self, system, a.path ? &a : NULL, b, x);
    if (source_is_transposed(&self->given)) {
        (void)snprintf(name, sizeof name, "the transpose of %s", a.name);
        a.name = name;
        a.n = system->unknowns;
        a.matrix = transposed(a.matrix);
        a.row_major = !a.row_major;
    }
    return system->fit ? fit(self, system, &a, b, x)
                       : stria_solve_source(self->context, operation_on_source(&self->given), &a, b,
                                            x, &self->report);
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

static void carry_out(run *self, system_files *system, const stria_plan *plan)
{
    const int64_t width = matrix_width(self, system);
    const stria_array *shape = &system->answer;
    const bool inverts =
        !system->b.reader && !self->given.augmented && plan->loads_matrix && !plan->matrix_streamed;

    load_rhs(self, system, plan); /* first, as a fault in it shows sooner */
    set_progress_scale(system->fit ? 0 : width, system->matrix_type);

    const stria_source a = source_of(self, system, plan, width);
    const stria_matrix both = system->a.matrix;
    const stria_matrix b =
        system->b.name ? system->b.matrix : columns(both, between(width, both.cols));
    const stria_matrix x =
        replaces_b(system, b.type)
            ? b
            : allocate_matrix(self, "the answer", system->type, stria_array_rows(shape),
                              stria_array_cols(shape),
                              system->fit ? STRIA_ORDER_COLUMNS : system->b.array.order);
    const double start = seconds_now();
    const stria_status status = inverts ? invert(self, &a, x) : run_solver(self, system, a, b, x);

    system->seconds = seconds_now() - start;
    finish_system(self, system, x, status);
}

void solve_system(run *self, system_files *system)
{
    self->report.n = system->unknowns;
    check_answer_and_device(self, system);

    const stria_plan plan = plan_job(self, system, job_of(system));
    if (!self->given.dry_run)
        carry_out(self, system, &plan);
}
