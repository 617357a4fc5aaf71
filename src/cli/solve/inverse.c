/* stria inverse */
#include "cli/solve/system.h"

static void invert_one(run *self, system_files *system)
{
    const stria_array *a = &subject_of(system)->array;
    const int64_t n = system->unknowns;

    check_square(self, subject_of(system), "");
    system->answer = (stria_array){.axes = 2, .order = a->order, .shape = {n, n}};
    solve_system(self, system);
}

static void invert(run *self)
{
    system_files system = {.takes_batch = true};

    open_matrix(self, &system);
    (system.a.array.axes == 3 ? solve_batch : invert_one)(self, &system);
}

const subcommand inverse_command = {
    .name = "inverse",
    .usage = "A [-o X]",
    .summary = "invert A, as the checked solution of A X = I",
    .details = "Without -o, X is printed as text. To apply the inverse, solve is faster and more\n"
               "accurate. A may be a file from stria factor, or a batch of shape (count, n, n).\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_SOLVER | FLAGS_SQUARE | FLAGS_MEMORY | FLAGS_PLAN |
                   FLAGS_SAVED | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .add_report = add_report_fields,
    .perform = invert,
};
