/* The tests of the engine, and what they share beyond coupled/running.h. */
#ifndef STRIA_TESTS_CELLS_SUITE_H
#define STRIA_TESTS_CELLS_SUITE_H

#include "coupled/running.h"

/* From -1 to 1. They last for the case. */
double *random_doubles(int64_t count);

/* Gives the first `count` symbols of a kind a value for each cell. */
void set_fields(const cell_run *run, stria_symbol_kind kind, const double *values, int64_t count);

/* stencils.c */
test_fn neighbours_follow_the_walls, cells_are_counted_past_2_to_the_31,
    fused_stages_equal_separate_ones, a_streamed_stage_reads_the_one_before_it,
    a_mask_keeps_its_heat_and_hides_its_outside, a_mask_that_is_a_box_is_a_smaller_grid,
    faces_and_edges_have_conditions_of_their_own,
    walls_continue_a_linear_field_and_let_nothing_through, fixed_walls_are_second_order,
    alternating_directions_have_their_order_at_every_wall;

/* methods.c */
test_fn a_one_way_edge_keeps_each_methods_order, verlet_is_second_order_on_a_grid,
    stiff_terms_are_implicit_inside_brackets, cells_pivot_and_damp,
    systems_of_every_size_are_solved, random_expressions_have_their_values,
    the_gpu_agrees_with_the_cpu;

/* sums.c */
test_fn every_kind_of_matrix_gives_the_plain_sum, sums_nest_and_follow_stages,
    the_generator_is_philox, noise_is_a_wiener_process, noise_is_one_stream_everywhere,
    multiplicative_noise_follows_ito;

/* guards.c */
test_fn alternating_directions_refuse_a_step_that_may_be_unstable,
    distances_too_large_for_float_are_refused;

/* calls.c */
test_fn a_failed_cell_is_named_and_the_last_good_step_kept, each_kind_of_failure_has_its_outcome,
    snapshots_change_no_step, a_cancelled_run_goes_on, a_saved_run_goes_on_to_the_same_bits,
    values_may_lie_anywhere, memory_is_a_few_copies_of_the_states, bad_options_are_named,
    bad_calls_are_named_and_change_nothing;

#endif
