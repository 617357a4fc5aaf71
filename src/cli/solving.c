/* The work of a solve, on an A that is loaded, streamed from its file, or factored already. */
#include "cli/progress.h"
#include "cli/saved.h"
#include "cli/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static stria_matrix transposed(stria_matrix a)
{
    return stria_view(a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride);
}

static stria_matrix columns(stria_matrix a, int64_t first, int64_t count)
{
    const int64_t offset = first * a.col_stride * (int64_t)stria_type_size(a.type);

    return stria_view((char *)a.data + offset, a.type, a.rows, count, a.row_stride, a.col_stride);
}

/* X takes the place of B. The writer of MATLAB files takes a copy of it. */
static job_plan job_of(const run *self, const linear_system *system)
{
    const operand *subject = subject_of(system);
    const stria_array *x = &system->answer;
    const stria_type type = subject == &system->saved ? subject->array.type : system->type;
    const int64_t sides =
        is_row_vector(x, stria_array_rows(&subject->array)) ? 1 : stria_array_cols(x);
    const int64_t copies = self->given.output && strcasestr(self->given.output, ".mat") ? 2 : 1;

    return (job_plan){.subject = subject,
                      .a = &system->a,
                      .type = type,
                      .sides = type == system->type ? sides : 2 * sides,
                      .held = copies * stria_array_rows(x) * stria_array_cols(x) *
                              (int64_t)stria_type_size(x->type)};
}

static stria_status check_rounding(run *self, const linear_system *system)
{
    const stria_matrix read = system->b.matrix;
    const stria_matrix b =
        read.rows == stria_array_rows(&system->saved.array) ? read : transposed(read);

    if (stria_check_rounding(self->context, b, system->saved_rcond) == STRIA_OK)
        return STRIA_OK;
    return stria_fail(self->context, STRIA_BAD_FILE, "%s: %s", system->b.name,
                      stria_message(self->context));
}

/* A B of doubles, for saved factors in single precision. */
static stria_status load_rounded(run *self, linear_system *system)
{
    operand *b = &system->b;
    stria_status status = load_operand(self, b, common_type(system->type, STRIA_DOUBLE));
    const stria_matrix wide = b->matrix;

    if (status == STRIA_OK)
        status = check_rounding(self, system);
    if (status == STRIA_OK)
        status = allocate_matrix(self, b->name, system->type, wide.rows, wide.cols, b->array.order,
                                 &b->matrix);
    if (status != STRIA_OK)
        return status;
    for (int64_t k = 0; k < wide.rows * wide.cols * parts_of(wide.type); k++)
        ((float *)b->matrix.data)[k] = (float)((const double *)wide.data)[k];
    free(wide.data);
    return STRIA_OK;
}

/* B from its own file, from the columns beside A, or as the identity. */
static stria_status load_sides(run *self, linear_system *system, const job_plan *job)
{
    const stria_array *x = &system->answer;
    operand *b = &system->b;

    if (job->type != system->type) /* so that its parts are a real matrix */
        b->array.order = STRIA_ORDER_ROWS;
    if (b->reader && is_single(system->type) && !is_single(b->array.type))
        return load_rounded(self, system);
    if (b->reader)
        return load_operand(self, b, system->type);
    b->name = job->subject->name;
    b->array.order = job->subject->array.order;

    const stria_status status = allocate_matrix(self, b->name, x->type, stria_array_rows(x),
                                                stria_array_cols(x), b->array.order, &b->matrix);
    if (status == STRIA_OK && self->given.augmented)
        return stria_reader_read_block(system->a.reader, 0, stria_array_rows(x), b->matrix);
    if (status == STRIA_OK)
        set_identity(b->matrix);
    return status;
}

/* As a source, even a loaded matrix has a name for the solver's messages. */
static stria_source source_of(const operand *a)
{
    const stria_matrix square = columns(a->matrix, 0, a->matrix.rows);

    return (stria_source){.size = sizeof(stria_source),
                          .type = square.type,
                          .n = square.rows,
                          .name = a->name,
                          .matrix = square};
}

static stria_status run_solver(run *self, const job_plan *job, stria_source a, stria_matrix x)
{
    const stria_matrix b = x.rows == stria_array_rows(&job->subject->array) ? x : transposed(x);
    char name[PATH_MAX];

    if (job->subject != job->a)
        return solve_saved(self, job, a.path ? &a : NULL, b);
    if (self->given.transpose) {
        (void)snprintf(name, sizeof name, "the transpose of %s", a.name);
        a.name = name;
        a.matrix = transposed(a.matrix);
        a.row_major = !a.row_major;
    }
    return stria_solve_source(self->context, STRIA_PLAIN, &a, b, b, &self->report);
}

static stria_status carry_out(run *self, linear_system *system, const job_plan *job)
{
    const int64_t n = stria_array_rows(&job->subject->array);
    const bool is_one_matrix = job->loads_a && self->given.augmented;
    stria_source source = {.size = sizeof source};

    /* B comes first, as a fault in it shows sooner. */
    stria_status status = is_one_matrix ? STRIA_OK : load_sides(self, system, job);
    set_progress_scale(n, job->type);
    if (status == STRIA_OK && job->loads_a)
        status = load_operand(self, &system->a, job->type);
    else if (status == STRIA_OK && system->a.reader)
        status = stria_reader_source(system->a.reader, job->type, &source);
    if (status != STRIA_OK)
        return status;

    const stria_matrix x = is_one_matrix
                               ? columns(system->a.matrix, n, stria_array_cols(&system->answer))
                               : system->b.matrix;
    const double start = seconds_now();
    status = run_solver(self, job, job->loads_a ? source_of(&system->a) : source, x);
    system->seconds = seconds_now() - start;
    return finish_system(self, system, x, status);
}

stria_status solve_system(run *self, linear_system *system)
{
    system->answer.size = sizeof system->answer;
    system->answer.type = system->type;
    self->report.n = stria_array_rows(&subject_of(system)->array);

    job_plan job = job_of(self, system);
    stria_status status = check_answer_and_device(self, system);
    if (status == STRIA_OK)
        status = plan_job(self, &job);
    return status == STRIA_OK && !self->given.dry_run ? carry_out(self, system, &job) : status;
}
