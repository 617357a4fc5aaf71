/* The tests of the engine, and what they share beyond coupled/running.h. */
#ifndef STRIA_TESTS_CELLS_SUITE_H
#define STRIA_TESTS_CELLS_SUITE_H

#include "coupled/running.h"

/* From -1 to 1. They last for the case. */
double *random_doubles(int64_t count);

/* Gives the first `count` symbols of a kind a value for each cell. */
void set_fields(const cell_run *run, stria_symbol_kind kind, const double *values, int64_t count);

stria_status try_advance(cell_run *run, double to);

/* The largest distance of the first state from `wanted`, over the cells. */
double distance_from(const cell_run *run, double wanted);

/* stencils.c */
test_fn fixed_values_hold_for_nonlinear_fluxes, neighbours_follow_the_walls,
    cells_are_counted_past_2_to_the_31, fused_stages_equal_separate_ones,
    a_streamed_stage_reads_the_one_before_it, a_mask_keeps_its_heat_and_hides_its_outside,
    a_mask_that_is_a_box_is_a_smaller_grid, faces_and_edges_have_conditions_of_their_own,
    walls_continue_a_linear_field_and_let_nothing_through, fixed_walls_are_second_order,
    alternating_directions_have_their_order_at_every_wall;

/* methods.c */
test_fn lines_of_every_length_are_solved, float_loses_no_increment, noise_does_not_damp,
    a_one_way_edge_keeps_each_methods_order, verlet_is_second_order_on_a_grid,
    stiff_terms_are_implicit_inside_brackets, cells_pivot_and_damp,
    systems_of_every_size_are_solved, random_expressions_have_their_values,
    the_gpu_agrees_with_the_cpu;

/* sums.c */
test_fn every_kind_of_matrix_gives_the_plain_sum, sums_nest_and_follow_stages,
    the_generator_is_philox, noise_is_a_wiener_process, noise_is_one_stream_everywhere,
    multiplicative_noise_follows_ito;

/* distances.c */
test_fn distances_too_large_for_float_are_refused;

/* adaptive.c */
test_fn adaptive_steps_meet_their_tolerance, adaptive_steps_miss_no_switch,
    a_turing_pattern_grows_from_a_faint_seed, an_oscillation_sets_in_after_a_slow_passage,
    adaptive_steps_pass_through_nothing, adaptive_steps_follow_growth_and_small_states,
    a_saturating_rate_stops_at_zero, a_small_cell_is_resolved_beside_large_ones,
    a_small_state_is_resolved_beside_large_ones, a_contact_force_is_seen_before_it_acts,
    a_state_under_a_root_stops_at_zero, a_repulsive_core_is_not_passed_through,
    stiff_diffusion_takes_few_adaptive_steps, adaptive_runs_do_not_depend_on_their_calls,
    adaptive_runs_that_cannot_finish_say_why, a_smooth_forcing_takes_few_adaptive_steps;

/* watch.c */
test_fn steps_that_are_too_long_are_reported, brief_events_are_seen, good_steps_raise_no_alarm,
    the_watch_changes_no_bit, many_short_calls_are_watched_too, an_error_that_fades_is_forgiven;

/* calls.c */
test_fn a_long_sum_over_pairs_can_be_cancelled, the_state_that_is_not_finite_is_named,
    a_failed_cell_is_named_and_the_last_good_step_kept, each_kind_of_failure_has_its_outcome,
    snapshots_change_no_step, a_cancelled_run_goes_on, a_saved_run_goes_on_to_the_same_bits,
    values_may_lie_anywhere, memory_is_a_few_copies_of_the_states, bad_options_are_named,
    bad_calls_are_named_and_change_nothing;

#endif
