/* Systems or cells side by side in SIMD lanes. Whoever includes this has defined LANES. */
#ifndef STRIA_DYNAMICS_COMMON_CPU_LANES_H
#define STRIA_DYNAMICS_COMMON_CPU_LANES_H

#include "backend/cpu/scalar.h"
#include "dynamics/model/operations.h"

#include <stddef.h>
#include <string.h>

typedef real lanes[LANES];

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared. */
#if LANES > 1
#define EACH_LANE(l) _Pragma("omp simd") for (int l = 0; (l) < LANES; (l)++)
#else
#define EACH_LANE(l) for (int l = 0; (l) < 1; (l)++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(bugprone-branch-clone): it does not look inside a SIMD loop. */

/* x <- f(a, b, c), for the functions that the processor has or nearly so. False for any other. */
static inline __attribute__((always_inline)) bool apply_simple(opcode op, real *x, const real *a,
                                                               const real *b, const real *c)
{
    switch (op) {
    case OP_LESS:
        EACH_LANE (l)
            x[l] = a[l] < b[l] ? 1 : 0;
        return true;
    case OP_AT_MOST:
        EACH_LANE (l)
            x[l] = a[l] <= b[l] ? 1 : 0;
        return true;
    case OP_EQUAL:
        EACH_LANE (l)
            x[l] = a[l] == b[l] ? 1 : 0;
        return true;
    case OP_SELECT:
        EACH_LANE (l) {
            const real yes = b[l];
            const real no = c[l];
            x[l] = a[l] != 0 ? yes : no;
        }
        return true;
    case OP_IF_FINITE:
        EACH_LANE (l)
            x[l] = a[l] * 0 == 0 ? a[l] : 0;
        return true;
    case OP_ABS:
        EACH_LANE (l)
            x[l] = absolute(a[l]);
        return true;
    case OP_MIN:
        EACH_LANE (l)
            x[l] = (a[l] < b[l]) | isnan(a[l]) ? a[l] : b[l];
        return true;
    case OP_MAX:
        EACH_LANE (l)
            x[l] = (a[l] > b[l]) | isnan(a[l]) ? a[l] : b[l];
        return true;
    case OP_LOWER:
        EACH_LANE (l)
            x[l] = (a[l] < b[l]) | isnan(b[l]) ? a[l] : b[l];
        return true;
    case OP_UPPER:
        EACH_LANE (l)
            x[l] = (a[l] > b[l]) | isnan(b[l]) ? a[l] : b[l];
        return true;
    case OP_SIGN:
        EACH_LANE (l)
            x[l] = absolute(a[l]) > 0 ? REAL_MATH(copysign)(1, a[l]) : a[l];
        return true;
    case OP_FLOOR:
        EACH_LANE (l)
            x[l] = REAL_MATH(floor)(a[l]);
        return true;
    case OP_SQRT:
        EACH_LANE (l)
            x[l] = REAL_MATH(sqrt)(a[l]);
        return true;
    default:
        return false;
    }
}

/* NOLINTEND(bugprone-branch-clone) */

#endif
