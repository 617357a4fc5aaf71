/* Running an example model, and the tests that do. */
#ifndef STRIA_TESTS_COUPLED_RUNNING_H
#define STRIA_TESTS_COUPLED_RUNNING_H

#include "support/support.h"

#include <example_models.h>

/* Starting another run ends this one. */
typedef struct cell_run {
    stria_model *model;
    stria_cells *stepper;
    stria_cells_options options;
    stria_cells_report report;
    int64_t cells, states;
} cell_run;

cell_run *begin_run(const char *text, stria_cells_options options);

/* Every test calls it last. */
void end_run(void);

void set_parameter(const cell_run *run, const char *name, double value);

/* To the end of that many steps from the start. The first ends the test unless it gets there. */
void step_to(cell_run *run, int64_t steps);
stria_status try_step_to(cell_run *run, int64_t steps);

/* State k of cell i is element k * cells + i. They last for the case. */
double *states_of(const cell_run *run);
double *new_doubles(int64_t count);

/* NaN if any is. */
double largest_difference(const double *a, const double *b, int64_t count);

typedef void test_fn(void **state);

/* grids.c */
test_fn advection_is_first_order_and_keeps_its_mass,
    advection_costs_the_same_for_each_cell_and_step, a_standing_sound_wave_has_its_frequency,
    ten_waves_agree_with_lapack, the_brusselator_is_second_order_where_explicit_steps_blow_up;

/* networks.c */
test_fn noise_has_the_variance_of_ornstein_and_uhlenbeck, columns_agree_with_a_plain_loop,
    a_large_noisy_network_goes_on_to_the_same_bits, bodies_keep_their_momentum_and_energy;

#endif
