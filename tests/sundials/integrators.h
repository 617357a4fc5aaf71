/* One problem under each of SUNDIALS' integrators. */
#ifndef STRIA_TESTS_SUNDIALS_INTEGRATORS_H
#define STRIA_TESTS_SUNDIALS_INTEGRATORS_H

#include <stria/sundials.h>

typedef enum integrator { CVODE, IDA, ARKODE, INTEGRATOR_COUNT } integrator;

/* y' = f(y) from t = 0. The integrators form the Jacobian by differences. */
typedef struct problem {
    int (*rates)(double t, N_Vector y, N_Vector f, void *data);
    double to, rtol, atol;
    double first_step; /* 0 leaves it to the integrator */
} problem;

typedef struct course {
    int flag; /* negative after a failure */
    long steps;
    long failed_solves; /* steps that were cut short, as their equations could not be solved */
} course;

/* Advances `y`. */
course integrate(integrator which, const problem *p, N_Vector y, SUNMatrix a,
                 SUNLinearSolver solver);

#endif
