/* stria solve */
#include "cli/solve/system.h"

static stria_status split_augmented(run *self, system_files *system)
{
    const stria_array *both = &system->a.array;
    const int64_t count = stria_array_cols(both) - stria_array_rows(both);

    if (count < 1)
        return refuse_shape(self, &system->a,
                            "but --augmented needs more columns than rows; for a least-squares "
                            "fit, use stria lstsq");
    system->answer =
        (stria_array){.axes = count > 1 ? 2 : 1, .shape = {stria_array_rows(both), count}};
    return STRIA_OK;
}

static stria_status solve_one(run *self, system_files *system)
{
    const stria_status status =
        self->given.augmented ? split_augmented(self, system) : open_rhs(self, system);

    return status == STRIA_OK ? solve_system(self, system) : status;
}

static stria_status solve(run *self)
{
    system_files system = {.takes_batch = !self->given.augmented};
    stria_status status = check_system_operands(self, "solve");

    if (status == STRIA_OK)
        status = open_matrix(self, &system);
    if (status == STRIA_OK)
        status = system.a.array.axes == 3 ? solve_batch(self, &system) : solve_one(self, &system);
    close_system(&system);
    return status;
}

const subcommand solve_command = {
    .name = "solve",
    .usage = "A B [-o X]",
    .summary = "solve A X = B, and say how far X can be trusted",
    .details = "B is a vector or has a column for each right-hand side, and X has its shape.\n"
               "A may be a file from stria factor. A matrix too large for memory is streamed.\n"
               "An A of shape (count, n, n) is a batch, with B of (count, n) or (count, n, k).\n"
               "Without -o, X is printed as text.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SYSTEM | FLAGS_SOLVER | FLAGS_SQUARE | FLAGS_MEMORY |
                   FLAGS_PLAN | FLAGS_SAVED | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 2,
    .has_report = true,
    .perform = solve,
};
