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
    arrays_may_lie_anywhere, a_split_run_keeps_its_steps, a_saved_run_goes_on,
    no_system_may_be_past_the_end, bad_arguments_are_named, the_gpu_agrees_with_the_cpu;

/* samples.c */
test_fn a_stop_is_located, windows_change_no_sample, every_kth_step_is_sampled,
    a_cancelled_run_goes_on, memory_is_bounded_whatever_the_steps;

#endif
