/* The example models of coupled cells through <stria/cells.h>, on one back end. */
#include "coupled/running.h"

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advection_is_first_order_and_keeps_its_mass),
        cmocka_unit_test(advection_costs_the_same_for_each_cell_and_step),
        cmocka_unit_test(a_standing_sound_wave_has_its_frequency),
        cmocka_unit_test(ten_waves_agree_with_lapack),
        cmocka_unit_test(the_brusselator_is_second_order_where_explicit_steps_blow_up),
        cmocka_unit_test(noise_has_the_variance_of_ornstein_and_uhlenbeck),
        cmocka_unit_test(columns_agree_with_a_plain_loop),
        cmocka_unit_test(a_large_noisy_network_goes_on_to_the_same_bits),
        cmocka_unit_test(bodies_keep_their_momentum_and_energy),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
