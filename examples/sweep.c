/* Robertson's reaction for 100,000 values of one rate constant. */
#include <stria/stria.h>

#include <stdio.h>

enum { SYSTEMS = 100000 };

static const char equations[] = "param k1 = 0.04\n"
                                "state a = 1, b = 0, c = 0\n"
                                "a' = 1e4*b*c - k1*a\n"
                                "b' = (k1*a - 1e4*b*c) - 3e7*b^2\n"
                                "c' = 3e7*b^2\n";

int main(void)
{
    static double k1[SYSTEMS];
    static double y[SYSTEMS][3];
    const stria_matrix parameters = stria_vector(k1, SYSTEMS);
    const stria_matrix states = stria_row_major(y[0], SYSTEMS, 3, 3);
    stria_context *context = stria_create();
    stria_model *model = NULL;
    stria_ode *ode = NULL;

    for (int i = 0; i < SYSTEMS; i++)
        k1[i] = 0.02 + 0.04 * i / SYSTEMS;

    const int failed = stria_model_parse(context, equations, &model) ||
                       stria_model_initial_states(context, model, parameters, states) ||
                       stria_ode_create(context, model, SYSTEMS, NULL, &ode) ||
                       stria_ode_advance(ode, states, parameters, 40, NULL, NULL);
    if (failed)
        (void)fprintf(stderr, "%s\n", stria_message(context));
    else
        printf("k1 = %g leaves a = %.4f at t = 40\n", k1[SYSTEMS / 2], y[SYSTEMS / 2][0]);
    stria_ode_destroy(ode);
    stria_model_destroy(model);
    stria_destroy(context);
    return failed;
}
