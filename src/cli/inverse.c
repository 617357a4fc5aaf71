/* stria inverse */
#include "cli/system.h"

static stria_status invert(run *self)
{
    linear_system system = {.takes_batch = true};
    stria_status status = open_matrix(self, &system);
    const stria_array *a = &subject_of(&system)->array;

    if (status == STRIA_OK && a->axes == 3) {
        status = solve_batch(self, &system);
        close_system(&system);
        return status;
    }
    if (status == STRIA_OK && stria_array_rows(a) != stria_array_cols(a))
        status = refuse_shape(self, &system.a, "not square");
    system.answer = (stria_array){
        .axes = 2, .order = a->order, .shape = {stria_array_rows(a), stria_array_cols(a)}};
    if (status == STRIA_OK)
        status = solve_system(self, &system);
    close_system(&system);
    return status;
}

const command inverse_command = {
    .name = "inverse",
    .usage = "A [-o X]",
    .summary = "invert A, as the checked solution of A X = I",
    .details = "Without -o, X is printed as text. To apply the inverse, solve is faster and more\n"
               "accurate. A may be a file from stria factor, or a batch of shape (count, n, n).\n",
    .flag_groups =
        FLAGS_OUTPUT | FLAGS_SOLVER | FLAGS_MEMORY | FLAGS_PLAN | FLAGS_SAVED | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .has_report = true,
    .perform = invert,
};
