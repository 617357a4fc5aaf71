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

stria_status try_advance(cell_run *run, double to)
{
    return stria_cells_advance(run->stepper, to, NULL, &run->report);
}

double distance_from(const cell_run *run, double wanted)
{
    double *all = new_doubles(run->cells);

    for (int64_t i = 0; i < run->cells; i++)
        all[i] = wanted;
    return largest_difference(states_of(run), all, run->cells);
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
        cmocka_unit_test(adaptive_steps_meet_their_tolerance),
        cmocka_unit_test(adaptive_steps_miss_no_switch),
        cmocka_unit_test(a_smooth_forcing_takes_few_adaptive_steps),
        cmocka_unit_test(a_turing_pattern_grows_from_a_faint_seed),
        cmocka_unit_test(an_oscillation_sets_in_after_a_slow_passage),
        cmocka_unit_test(adaptive_steps_pass_through_nothing),
        cmocka_unit_test(a_repulsive_core_is_not_passed_through),
        cmocka_unit_test(a_contact_force_is_seen_before_it_acts),
        cmocka_unit_test(adaptive_steps_follow_growth_and_small_states),
        cmocka_unit_test(a_saturating_rate_stops_at_zero),
        cmocka_unit_test(a_state_under_a_root_stops_at_zero),
        cmocka_unit_test(a_small_cell_is_resolved_beside_large_ones),
        cmocka_unit_test(a_small_state_is_resolved_beside_large_ones),
        cmocka_unit_test(stiff_diffusion_takes_few_adaptive_steps),
        cmocka_unit_test(adaptive_runs_do_not_depend_on_their_calls),
        cmocka_unit_test(adaptive_runs_that_cannot_finish_say_why),
        cmocka_unit_test(steps_that_are_too_long_are_reported),
        cmocka_unit_test(brief_events_are_seen),
        cmocka_unit_test(good_steps_raise_no_alarm),
        cmocka_unit_test(the_watch_changes_no_bit),
        cmocka_unit_test(many_short_calls_are_watched_too),
        cmocka_unit_test(an_error_that_fades_is_forgiven),
        cmocka_unit_test(lines_of_every_length_are_solved),
        cmocka_unit_test(float_loses_no_increment),
        cmocka_unit_test(noise_does_not_damp),
        cmocka_unit_test(fixed_values_hold_for_nonlinear_fluxes),
        cmocka_unit_test(a_long_sum_over_pairs_can_be_cancelled),
        cmocka_unit_test(the_state_that_is_not_finite_is_named),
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
