/* stria inverse */
#include "cli/progress.h"
#include "cli/system.h"

/* The factors keep their own copy of A, so the inverse takes its place. */
static stria_status invert_loaded(run *self, linear_system *system)
{
    const double start = seconds_now();
    stria_factors *factors = NULL;
    stria_status status = stria_factorize(self->context, system->a.matrix, &factors, &self->report);

    if (status == STRIA_OK || status == STRIA_ILL_CONDITIONED)
        status = stria_factors_inverse(factors, system->a.matrix, &self->report);
    stria_factors_destroy(factors);
    system->seconds = seconds_now() - start;
    return finish_system(self, system, system->a.matrix, status);
}

static stria_status invert(run *self)
{
    linear_system system = {0};
    const stria_array *a = &system.a.array;
    stria_status status = open_matrix(self, &system);

    if (status == STRIA_OK && a->rows != a->cols)
        status = refuse_shape(self, &system.a, "not square");
    system.answer =
        (stria_array){.dimensions = 2, .order = a->order, .rows = a->rows, .cols = a->cols};
    if (status == STRIA_OK)
        status = prepare_system(self, &system);
    if (status == STRIA_OK)
        status = load_operand(self, &system.a, system.type);
    if (status == STRIA_OK)
        status = invert_loaded(self, &system);
    close_system(&system);
    return status;
}

const command inverse_command = {
    .name = "inverse",
    .usage = "A [-o X]",
    .summary = "invert A, as the checked solution of A X = I",
    .details = "Without -o, X is printed as text. To apply the inverse, solve is faster and more\n"
               "accurate.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SOLVER | FLAGS_MEMORY | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .has_report = true,
    .perform = invert,
};
