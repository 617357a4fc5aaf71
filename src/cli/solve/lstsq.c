/* stria lstsq */
#include "cli/solve/system.h"

#include <stdlib.h>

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

/* The matrix of the problem is what is left of A's file after --augmented has taken its last
 * column, and its transpose with --transpose. */
static void open_a(run *self, system_files *system)
{
    const arguments *given = &self->given;
    matrix_file *a = &system->a;

    *a = open_matrix_file(self, given->operands[0]);

    const int64_t height = stria_array_rows(&a->array);
    const int64_t width = stria_array_cols(&a->array) - given->augmented;
    system->equations = given->transpose ? width : height;
    system->unknowns = given->transpose ? height : width;
    system->type = system->matrix_type = a->array.type;
    if (a->array.axes > 2)
        refuse_shape(self, a, "not a matrix");
    if (height == 0 || stria_array_cols(&a->array) == 0)
        refuse_shape(self, a, "which is empty");
    if (width == 0)
        refuse_shape(self, a, "but --augmented needs columns of A before the last, b");
}

/* X has as many axes as B, and is a row if B is. */
static void lstsq(run *self)
{
    check_system_operands(self, "lstsq");
    if (self->given.augmented && self->given.transpose)
        bad_usage(self, "lstsq cannot take --augmented with --transpose");

    const stria_lstsq_options options = take_options(self);
    system_files system = {.answer.axes = 1, .fit = &options};
    open_a(self, &system);
    if (!self->given.augmented)
        open_any_rhs(self, &system);
    system.answer.shape[is_row_vector(&system.answer, system.equations)] = system.unknowns;
    system.matrix_type = system.type;
    solve_system(self, &system);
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
    .add_report = add_fit_fields,
    .perform = lstsq,
};
