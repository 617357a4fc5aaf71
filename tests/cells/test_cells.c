/* The engine of coupled cells through <stria/cells.h>, on one back end. */
#include "cells/suite.h"

double *random_doubles(int64_t count)
{
    double *values = new_doubles(count);

    for (int64_t i = 0; i < count; i++)
        values[i] = random_real();
    return values;
}

void set_fields(const cell_run *run, stria_symbol_kind kind, const double *values, int64_t count)
{
    expect_status(stria_cells_set(run->stepper, kind, 0,
                                  stria_col_major(values, run->cells, count, run->cells)),
                  STRIA_OK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_follow_the_walls),
        cmocka_unit_test(cells_are_counted_past_2_to_the_31),
        cmocka_unit_test(fused_stages_equal_separate_ones),
        cmocka_unit_test(a_streamed_stage_reads_the_one_before_it),
        cmocka_unit_test(a_mask_keeps_its_heat_and_hides_its_outside),
        cmocka_unit_test(a_mask_that_is_a_box_is_a_smaller_grid),
        cmocka_unit_test(faces_and_edges_have_conditions_of_their_own),
        cmocka_unit_test(walls_continue_a_linear_field_and_let_nothing_through),
        cmocka_unit_test(fixed_walls_are_second_order),
        cmocka_unit_test(alternating_directions_have_their_order_at_every_wall),
        cmocka_unit_test(a_one_way_edge_keeps_each_methods_order),
        cmocka_unit_test(verlet_is_second_order_on_a_grid),
        cmocka_unit_test(stiff_terms_are_implicit_inside_brackets),
        cmocka_unit_test(cells_pivot_and_damp),
        cmocka_unit_test(systems_of_every_size_are_solved),
        cmocka_unit_test(random_expressions_have_their_values),
        cmocka_unit_test(the_gpu_agrees_with_the_cpu),
        cmocka_unit_test(every_kind_of_matrix_gives_the_plain_sum),
        cmocka_unit_test(sums_nest_and_follow_stages),
        cmocka_unit_test(the_generator_is_philox),
        cmocka_unit_test(noise_is_a_wiener_process),
        cmocka_unit_test(noise_is_one_stream_everywhere),
        cmocka_unit_test(multiplicative_noise_follows_ito),
        cmocka_unit_test(alternating_directions_refuse_a_step_that_may_be_unstable),
        cmocka_unit_test(distances_too_large_for_float_are_refused),
        cmocka_unit_test(a_failed_cell_is_named_and_the_last_good_step_kept),
        cmocka_unit_test(each_kind_of_failure_has_its_outcome),
        cmocka_unit_test(snapshots_change_no_step),
        cmocka_unit_test(a_cancelled_run_goes_on),
        cmocka_unit_test(a_saved_run_goes_on_to_the_same_bits),
        cmocka_unit_test(values_may_lie_anywhere),
        cmocka_unit_test(memory_is_a_few_copies_of_the_states),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(bad_calls_are_named_and_change_nothing),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
