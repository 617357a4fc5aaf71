/* The coefficients of a one-step method.
 *
 * Rosenbrock and explicit methods have stages k_s at the points u_s = y + sum_j a_sj k_j:
 *
 *     Rosenbrock:  (M / (gamma h) - J) k_s = f(t + c_s h, u_s) + M sum_j g_sj k_j / h + d_s h df/dt
 *     explicit:    k_s = h f(t + c_s h, u_s)
 *
 * A step ends at y1 = y + sum_j b_j k_j, with the error sum_j e_j k_j. Part of the way along it,
 *
 *     y(t + x h) = (1 - x) y + x y1 + x (1 - x) sum_j (dense_0j + dense_1j x + dense_2j x^2) k_j.
 *
 * An IMEX method is an explicit one for a part E of the rates, and diagonally implicit in the rest:
 * u_s has the further terms h sum_j implicit_sj I(u_j), up to j = s. Row `stages` is that of y1.
 *
 * A Newton method solves M (z - y) = gamma h f(t + c_0 h, z) + b_0 h M f(t, y) for z, which is the
 * fraction c_0 of the way to y1. */
#ifndef STRIA_DYNAMICS_COMMON_SHARED_TABLEAU_H
#define STRIA_DYNAMICS_COMMON_SHARED_TABLEAU_H

#include "dynamics/common/shared/portable.h"

enum { MOST_STAGES = 8 };

typedef enum method_family {
    FAMILY_ROSENBROCK,
    FAMILY_EXPLICIT,
    FAMILY_NEWTON,
    FAMILY_IMEX
} method_family;

typedef struct tableau {
    method_family family;
    int stages;
    int error_order;   /* the power of h in the error estimate, or 0 if there is none */
    int ends_on_stage; /* the last stage's point is y1, so its rate starts the next step */
    double gamma;
    double c[MOST_STAGES], a[MOST_STAGES][MOST_STAGES];
    double b[MOST_STAGES], e[MOST_STAGES];
    double d[MOST_STAGES], g[MOST_STAGES][MOST_STAGES];
    double dense[3][MOST_STAGES];
    double implicit[MOST_STAGES][MOST_STAGES];
} tableau;

/* clang-format off */

/* Dormand and Prince's pair, with Shampine's dense output of order 4. */
TABLE tableau dopri5 = {
    .family = FAMILY_EXPLICIT, .stages = 7, .error_order = 5, .ends_on_stage = 1,
    .c = {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1},
    .a = {{0},
          {0.2},
          {3.0 / 40, 9.0 / 40},
          {44.0 / 45, -56.0 / 15, 32.0 / 9},
          {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
          {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
          {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
    .b = {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
    .e = {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
    .dense = {{0.9088541666666666, 0, -0.44923629829290207, -0.6510416666666666, 0.322376179245283,
               -0.13095238095238096, 0},
              {-1.9447258987196168, 0, 3.573897080937402, -4.38344362825517, 2.8771800094302256,
               -1.5053764951709836, 1.3824689317781436},
              {1.1270175653862835, 0, -2.675424484351598, 5.685526961588504, -3.5219323679207912,
               1.7672812570757455, -2.382468931778144}},
};

TABLE tableau euler = {.family = FAMILY_EXPLICIT, .stages = 1, .b = {1}};

/* clang-format on */

#endif
