/* The tests of test_ode, by file. */
#ifndef STRIA_TESTS_ODE_SUITE_H
#define STRIA_TESTS_ODE_SUITE_H

#include "ode/stepping.h"

typedef void test_fn(void **state);

/* methods.c */
test_fn published_values_are_met, methods_have_their_order, dense_output_has_its_order,
    algebraic_states_start_consistent, robertson_stays_positive_without_clipping,
    tolerances_differ_by_state, an_infinite_slope_does_not_freeze_a_state,
    a_late_pulse_is_not_passed_over, a_small_correction_is_not_taken_for_a_root;

/* ensembles.c */
test_fn one_blow_up_harms_no_other, hopeless_systems_end_soon, a_capped_run_goes_on,
    short_chains_run, middling_chains_run, long_chains_run, shared_systems_have_every_feature,
    long_rates_have_every_feature, two_dozen_states_have_every_feature, arrays_may_lie_anywhere,
    a_split_run_keeps_its_steps, a_saved_run_goes_on, no_system_may_be_past_the_end,
    bad_arguments_are_named, the_gpu_agrees_with_the_cpu;

/* samples.c */
test_fn a_stop_is_located, windows_change_no_sample, every_kth_step_is_sampled,
    a_cancelled_run_goes_on, memory_is_bounded_whatever_the_steps;

/* switches.c */
test_fn no_pulse_is_stepped_over, no_smooth_bump_is_stepped_over,
    no_bump_in_a_state_is_stepped_over, only_what_can_be_narrow_is_watched,
    states_that_move_together_meet_no_bump, a_branch_may_be_undefined_beyond_its_switch,
    algebraic_states_follow_a_switch, the_first_stop_is_found, events_happen_once_each,
    the_examples_give_their_known_results, a_table_is_exact_between_its_knots,
    chattering_names_its_line, fixed_steps_land_on_times_and_keep_their_count,
    switching_systems_are_independent_and_resume_exactly;

/* scales.c */
test_fn small_states_are_resolved, states_that_vanish_together_grow_again,
    no_step_strides_over_a_growing_mode, a_faint_oscillation_grows,
    changes_below_rounding_stall_no_run, noise_and_absent_states_cost_few_steps,
    a_state_with_itself_as_a_factor_keeps_its_sign, samples_of_a_stiff_state_meet_the_tolerance,
    no_sample_is_right_by_chance_alone, float_keeps_late_times_and_small_increments,
    what_is_not_finite_is_named;

#endif
