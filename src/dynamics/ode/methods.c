#include "dynamics/ode/methods.h"

#include "dynamics/ode/shared/tableau.h"

const method *method_for(stria_ode_method id)
{
    static const method methods[] = {
        [STRIA_ODE_RODAS5P] = {"rodas5p", &rodas5p},
        [STRIA_ODE_RODAS3D] = {"rodas3d", &rodas3d},
        [STRIA_ODE_DOPRI5] = {"dopri5", &dopri5},
        [STRIA_ODE_EULER] = {"euler", &euler},
        [STRIA_ODE_BACKWARD_EULER] = {"backward_euler", &backward_euler},
        [STRIA_ODE_TRAPEZOIDAL] = {"trapezoidal", &trapezoidal},
        [STRIA_ODE_MIDPOINT] = {"midpoint", &midpoint},
        [STRIA_ODE_BS5] = {"bs5", &bs5},
    };

    if (id == STRIA_ODE_DEFAULT)
        id = STRIA_ODE_RODAS5P;
    return (unsigned)id < sizeof methods / sizeof *methods ? &methods[id] : NULL;
}

const char *stria_ode_method_name(stria_ode_method method)
{
    return method_for(method) ? method_for(method)->name : NULL;
}

const char *stria_outcome_name(stria_outcome outcome)
{
    static const char *const names[] = {
        [STRIA_OUTCOME_REACHED] = "reached",
        [STRIA_OUTCOME_STOPPED] = "stopped",
        [STRIA_OUTCOME_TOO_MANY_STEPS] = "too_many_steps",
        [STRIA_OUTCOME_OUTPUT_FULL] = "output_full",
        [STRIA_OUTCOME_INTERRUPTED] = "interrupted",
        [STRIA_OUTCOME_STEP_TOO_SMALL] = "step_too_small",
        [STRIA_OUTCOME_NON_FINITE] = "non_finite",
        [STRIA_OUTCOME_NO_CONVERGENCE] = "no_convergence",
        [STRIA_OUTCOME_INCONSISTENT] = "inconsistent",
        [STRIA_OUTCOME_STEP_TOO_LONG] = "step_too_long",
        [STRIA_OUTCOME_OUT_OF_RANGE] = "out_of_range",
        [STRIA_OUTCOME_CHATTERING] = "chattering",
    };
    return (unsigned)outcome < sizeof names / sizeof *names ? names[outcome] : NULL;
}
