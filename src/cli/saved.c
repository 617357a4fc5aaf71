#include "cli/saved.h"

#include "cli/progress.h"
#include "cli/report.h"

#include <string.h>

/* Enough for long reads. Without a budget the solver would take panels of 512 columns. */
enum { INSPECTION_COLUMNS = 256, INSPECTION_BYTES = 16 << 20 };

/* The handle is set unless the file is of no use; its condition is a solve's to report. */
static stria_status open_factors(run *self, const char *path, const stria_source *a,
                                 stria_factors **factors, stria_report *report)
{
    const stria_status status = stria_factors_open(self->context, path, a, factors, report);

    return status == STRIA_ILL_CONDITIONED ? STRIA_OK : status;
}

/* The budget waits for the plan, which can say how much would do. Opening takes a few vectors. */
stria_status describe_saved(run *self, const char *path, operand *file, stria_report *report)
{
    stria_factors *factors = NULL;
    stria_status status = stria_set_options(self->context, NULL);

    *report = empty_report();
    if (status == STRIA_OK)
        status = open_factors(self, path, NULL, &factors, report);
    file->name = path;
    file->array = (stria_array){
        .type = stria_factors_type(factors), .axes = 2, .shape = {report->n, report->n}};
    stria_factors_destroy(factors);
    return status == STRIA_OK ? stria_set_options(self->context, &self->given.options) : status;
}

/* A row-major complex matrix is a real one with twice the columns. */
static stria_matrix as_parts(stria_matrix b, stria_type real)
{
    return stria_view(b.data, real, b.rows, 2 * b.cols, 2 * b.cols, 1);
}

stria_status solve_saved(run *self, const job_plan *job, const stria_source *a, stria_matrix b)
{
    const stria_matrix sides = b.type == job->type ? b : as_parts(b, job->type);
    stria_factors *factors = NULL;
    stria_status status = pass_budget(self, job->room_to_open);

    if (status == STRIA_OK)
        status = open_factors(self, job->subject->name, a, &factors, &self->report);

    const stria_traffic opening = self->report.traffic;
    const double waited = self->report.io_wait_seconds;
    if (status == STRIA_OK)
        status = pass_budget(self, job->room);
    if (status == STRIA_OK) {
        status = stria_factors_solve(factors, self->given.transpose ? STRIA_TRANSPOSE : STRIA_PLAIN,
                                     sides, sides, &self->report);
        self->report.traffic.read += opening.read;
        self->report.traffic.to_gpu += opening.to_gpu;
        self->report.io_wait_seconds += waited;
    }
    self->report.right_hand_sides = b.cols;
    stria_factors_destroy(factors);
    return status;
}

/* A solve reads every column of the factors, and checks its checksum. */
static stria_status read_through(run *self, const operand *file)
{
    const stria_array *array = &file->array;
    const int64_t column = stria_array_rows(array) * (int64_t)stria_type_size(array->type);
    const int64_t room = INSPECTION_BYTES + INSPECTION_COLUMNS * column;
    const job_plan job = {
        .subject = file, .type = array->type, .room = 2 * room, .room_to_open = room};
    operand zeros = {0};
    stria_status status = allocate_matrix(self, file->name, array->type, stria_array_rows(array), 1,
                                          STRIA_ORDER_ROWS, &zeros.matrix);

    self->given.options.memory = job.room;
    if (status == STRIA_OK) {
        memset(zeros.matrix.data, 0, (size_t)column);
        status = solve_saved(self, &job, NULL, zeros.matrix);
    }
    close_operand(&zeros);
    return stria_status_kind_of(status) == STRIA_KIND_NUMERICAL ? STRIA_OK : status;
}

stria_status inspect_saved(run *self, const char *path)
{
    operand file = {0};
    stria_report report;
    stria_status status = describe_saved(self, path, &file, &report);

    if (status == STRIA_OK)
        status = read_through(self, &file);
    if (status != STRIA_OK)
        return status;

    json *to = &self->fields;
    json_string(to, "format", "factors");
    json_string(to, "type", type_in_words(file.array.type));
    add_shape_fields(to, &file.array);
    add_factor_fields(to, &report);
    clear_progress_bar();
    if (self->given.json || self->given.quiet)
        return STRIA_OK;
    printf("%s\n" LABEL "LU factors; every checksum matches\n", path, "format");
    printf(LABEL "%s, %s\n", "matrix", shape_in_words(&file.array).text,
           type_in_words(file.array.type));
    print_figures(stdout, &report);
    return STRIA_OK;
}
