/* stria solve */
#include "cli/system.h"

#include <string.h>

stria_type common_type(stria_type a, stria_type b)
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

/* Saved factors fix the precision. A complex B stays complex. */
static stria_type type_of_answer(run *self, const linear_system *system)
{
    const operand *a = subject_of(system);
    const stria_type both = common_type(a->array.type, system->b.array.type);

    if (a != &system->saved || is_single(both) == is_single(a->array.type))
        return both;
    note(self, "%s: rounded to single precision, which the factors in %s have", system->b.name,
         a->name);
    return both == STRIA_DOUBLE ? STRIA_FLOAT : STRIA_COMPLEX_FLOAT;
}

stria_status open_right_sides(run *self, linear_system *system)
{
    const stria_array *a = &subject_of(system)->array;
    const stria_array *b = &system->b.array;
    const stria_read_options options = options_for_b(self, &system->a.array);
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
                       "but %s is %s: the right-hand side needs %" PRId64 " rows",
                       subject_of(system)->name, shape_in_words(a).text, a->rows);
        return refuse_shape(self, &system->b, complaint);
    }
    if (is_row_vector(b, a->rows))
        note(self, "%s: took its one row as the right-hand side", system->b.name);
    system->type = type_of_answer(self, system);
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
    if (!given->augmented &&
        is_standard_input(given->matrix ? given->matrix : given->operands[0]) &&
        is_standard_input(given->operands[1]))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "only one file can come from standard input; see --augmented");
    return STRIA_OK;
}

static stria_status solve(run *self)
{
    const bool is_augmented = self->given.augmented;
    linear_system system = {.takes_batch = !is_augmented};
    stria_status status = check_operands(self);

    if (status == STRIA_OK)
        status = open_matrix(self, &system);
    if (status == STRIA_OK && system.a.array.dimensions == 3) {
        status = solve_batch(self, &system);
        close_system(&system);
        return status;
    }
    if (status == STRIA_OK)
        status = is_augmented ? split_augmented(self, &system) : open_right_sides(self, &system);
    if (status == STRIA_OK)
        status = solve_system(self, &system);
    close_system(&system);
    return status;
}

const command solve_command = {
    .name = "solve",
    .usage = "A B [-o X]",
    .summary = "solve A X = B, and say how far X can be trusted",
    .details = "B is a vector or has a column for each right-hand side, and X has its shape.\n"
               "A may be a file from stria factor. A matrix too large for memory is streamed.\n"
               "An A of shape (count, n, n) is a batch, with B of (count, n) or (count, n, k).\n"
               "Without -o, X is printed as text.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SYSTEM | FLAGS_SOLVER | FLAGS_MEMORY | FLAGS_PLAN |
                   FLAGS_SAVED | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 2,
    .has_report = true,
    .perform = solve,
};
