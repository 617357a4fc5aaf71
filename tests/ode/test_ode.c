/* Text models through <stria/ode.h>, on one back end. */
#include "ode/suite.h"

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_values_are_met),
        cmocka_unit_test(methods_have_their_order),
        cmocka_unit_test(dense_output_has_its_order),
        cmocka_unit_test(algebraic_states_start_consistent),
        cmocka_unit_test(robertson_stays_positive_without_clipping),
        cmocka_unit_test(tolerances_differ_by_state),
        cmocka_unit_test(an_infinite_slope_does_not_freeze_a_state),
        cmocka_unit_test(a_late_pulse_is_not_passed_over),
        cmocka_unit_test(a_small_correction_is_not_taken_for_a_root),
        cmocka_unit_test(one_blow_up_harms_no_other),
        cmocka_unit_test(hopeless_systems_end_soon),
        cmocka_unit_test(a_capped_run_goes_on),
        cmocka_unit_test(short_chains_run),
        cmocka_unit_test(middling_chains_run),
        cmocka_unit_test(long_chains_run),
        cmocka_unit_test(shared_systems_have_every_feature),
        cmocka_unit_test(arrays_may_lie_anywhere),
        cmocka_unit_test(a_split_run_keeps_its_steps),
        cmocka_unit_test(a_saved_run_goes_on),
        cmocka_unit_test(no_system_may_be_past_the_end),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(the_gpu_agrees_with_the_cpu),
        cmocka_unit_test(a_stop_is_located),
        cmocka_unit_test(windows_change_no_sample),
        cmocka_unit_test(every_kth_step_is_sampled),
        cmocka_unit_test(a_cancelled_run_goes_on),
        cmocka_unit_test(memory_is_bounded_whatever_the_steps),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
