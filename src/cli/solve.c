/* stria solve */
#include "cli/progress.h"
#include "cli/system.h"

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

/* Single only if both are, and complex if either is. */
static stria_type common_type(stria_type a, stria_type b)
{
    const bool is_double = a == STRIA_DOUBLE || a == STRIA_COMPLEX_DOUBLE || b == STRIA_DOUBLE ||
                           b == STRIA_COMPLEX_DOUBLE;

    if (a < STRIA_COMPLEX_FLOAT && b < STRIA_COMPLEX_FLOAT)
        return is_double ? STRIA_DOUBLE : STRIA_FLOAT;
    return is_double ? STRIA_COMPLEX_DOUBLE : STRIA_COMPLEX_FLOAT;
}

/* What A showed helps with B: its decimal mark, and for raw binary the number of rows. */
static stria_read_options options_for_b(const run *self, const stria_array *a)
{
    stria_read_options options = self->given.reading;

    if (options.decimal == STRIA_DECIMAL_AUTO && a->decimal == STRIA_DECIMAL_COMMA)
        options.decimal = STRIA_DECIMAL_PREFER_COMMA;
    if (a->format == STRIA_FORMAT_RAW) {
        options.raw_dimensions = 2;
        options.raw_shape[0] = a->rows;
        options.raw_shape[1] = 0;
    }
    return options;
}

static bool is_row_vector(const stria_array *b, int64_t n)
{
    return b->rows == 1 && b->cols == n && n != 1;
}

static stria_status open_right_sides(run *self, linear_system *system)
{
    const stria_array *a = &system->a.array;
    const stria_array *b = &system->b.array;
    const stria_read_options options = options_for_b(self, a);
    char complaint[1024];

    if (a->rows != a->cols)
        return refuse_shape(
            self, &system->a,
            a->cols == a->rows + 1
                ? "not square; if its last column is b, give it alone with --augmented"
                : "not square");

    const stria_status status = open_operand(self, self->given.operands[1], &options, &system->b);
    if (status != STRIA_OK)
        return status;
    if (b->dimensions == 3 || (b->rows != a->rows && !is_row_vector(b, a->rows))) {
        (void)snprintf(complaint, sizeof complaint,
                       "but %s is %s: the right-hand side needs %" PRId64 " rows", system->a.name,
                       shape_in_words(a).text, a->rows);
        return refuse_shape(self, &system->b, complaint);
    }
    if (is_row_vector(b, a->rows))
        note(self, "%s: took its one row as the right-hand side", system->b.name);
    system->type = common_type(a->type, b->type);
    system->answer = (stria_array){.dimensions = b->dimensions, .rows = b->rows, .cols = b->cols};
    return STRIA_OK;
}

static stria_status split_augmented(run *self, linear_system *system)
{
    const stria_array *both = &system->a.array;
    const int64_t count = both->cols - both->rows;

    if (count < 1)
        return refuse_shape(self, &system->a, "but --augmented needs more columns than rows");
    system->answer =
        (stria_array){.dimensions = count > 1 ? 2 : 1, .rows = both->rows, .cols = count};
    return STRIA_OK;
}

/* X takes the place of B. */
static stria_status solve_loaded(run *self, linear_system *system)
{
    const int64_t n = system->a.array.rows;
    const stria_matrix a = columns(system->a.matrix, 0, n);
    const stria_matrix x = self->given.augmented ? columns(system->a.matrix, n, system->answer.cols)
                                                 : system->b.matrix;
    const stria_matrix b = is_row_vector(&system->b.array, n) ? transposed(x) : x;
    const double start = seconds_now();
    const stria_status status =
        stria_solve(self->context, self->given.transpose ? transposed(a) : a, b, b, &self->report);

    system->seconds = seconds_now() - start;
    return finish_system(self, system, x, status);
}

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0 || strncmp(path, "-:", 2) == 0;
}

static stria_status check_operands(run *self)
{
    const arguments *given = &self->given;

    if (given->augmented && given->operand_count == 2)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "--augmented takes one file, not two");
    if (!given->augmented && given->operand_count == 1)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "solve needs a file B after A, or --augmented if %s holds [A | B]",
                          given->operands[0]);
    if (!given->augmented && is_standard_input(given->operands[0]) &&
        is_standard_input(given->operands[1]))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "only one file can come from standard input; see --augmented");
    return STRIA_OK;
}

static stria_status solve(run *self)
{
    const bool is_augmented = self->given.augmented;
    linear_system system = {0};
    stria_status status = check_operands(self);

    if (status == STRIA_OK)
        status = open_matrix(self, &system);
    if (status == STRIA_OK)
        status = is_augmented ? split_augmented(self, &system) : open_right_sides(self, &system);
    if (status == STRIA_OK)
        status = prepare_system(self, &system);
    if (status == STRIA_OK && !is_augmented) /* first, as a fault in it shows sooner */
        status = load_operand(self, &system.b, system.type);
    if (status == STRIA_OK)
        status = load_operand(self, &system.a, system.type);
    if (status == STRIA_OK)
        status = solve_loaded(self, &system);
    close_system(&system);
    return status;
}

const command solve_command = {
    .name = "solve",
    .usage = "A B [-o X]",
    .summary = "solve A X = B, and say how far X can be trusted",
    .details = "B is a vector or has a column for each right-hand side, and X has its shape.\n"
               "Without -o, X is printed as text.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SYSTEM | FLAGS_SOLVER | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 2,
    .has_report = true,
    .perform = solve,
};
