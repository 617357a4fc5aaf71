/* stria solve */
#include "cli/solve/system.h"

static void split_augmented(run *self, system_files *system)
{
    const stria_array *both = &system->a.array;
    const int64_t count = stria_array_cols(both) - stria_array_rows(both);

    if (count < 1)
        refuse_shape(self, &system->a,
                     "but --augmented needs more columns than rows; for a least-squares "
                     "fit, use stria lstsq");
    system->answer =
        (stria_array){.axes = count > 1 ? 2 : 1, .shape = {stria_array_rows(both), count}};
}

static void solve(run *self)
{
    system_files system = {.takes_batch = !self->given.augmented};

    check_system_operands(self, "solve");
    open_matrix(self, &system);
    if (system.a.array.axes == 3) {
        solve_batch(self, &system);
    } else {
        (self->given.augmented ? split_augmented : open_rhs)(self, &system);
        solve_system(self, &system);
    }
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
    .add_report = add_report_fields,
    .perform = solve,
};
