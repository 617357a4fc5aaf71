/* What a single system's programs and its time loop agree on.
 *
 * A switch is a comparison, a floor, a ceil or a table's piece whose operands vary with t or the
 * states; abs, min, max, sign and mod are made of those. Its value at the start of a step is its
 * mode. While the modes are held, the rates are smooth. */
#ifndef STRIA_DYNAMICS_MODEL_SHARED_SYSTEM_H
#define STRIA_DYNAMICS_MODEL_SHARED_SYSTEM_H

#include "dynamics/model/shared/functions.h"

/* The indices of INPUT_CONTROL. With zeros, the rates are simply what the text says. */
enum control {
    CONTROL_HOLD_TIMED,  /* switches on t alone have their modes */
    CONTROL_HOLD_STATE,  /* and so have those on states */
    CONTROL_WATCH_STATE, /* a switch on states counts as a change even if no condition needs it */
    CONTROL_EVENT,       /* the event that happens, from 1; or nonzero if one may */
    CONTROL_COUNT
};

/* What PROGRAM_SWITCHES gives. After the switches' modes come those of the events, which are 1 if
 * the condition has been false since the event last happened. */
enum switches_result { RESULT_CHANGED, RESULT_STOPS, RESULT_EVENT, RESULT_MODES };

/* What PROGRAM_SEARCH gives for ranges of t and the states. */
enum search_result {
    RESULT_MAY_CHANGE, /* some switch may leave its mode within them */
    RESULT_SWITCH      /* one that has left it in all of them, from 1 and negative if timed; or 0 */
};

typedef enum sign_rule {
    SIGN_FREE,
    SIGN_KEPT, /* the rate has the state as a factor, so the exact solution never reaches zero */
    SIGN_ABSORBED, /* it has a root of the state as one, so the solution may end at zero */
    SIGN_DECLARED  /* by `nonnegative` */
} sign_rule;

/* The data of all tables begins with two numbers for each: where its pieces start, and its number
 * of knots. Piece i holds from knot i on, counting from 1, and is y + slope (argument - x). */
enum piece_entry { PIECE_X, PIECE_Y, PIECE_SLOPE, PIECE_ENTRIES };

ON_EITHER_DEVICE double table_piece(const double *tables, long table, double argument)
{
    const long start = (long)tables[2 * table];
    long passed = 0;

    for (long most = (long)tables[2 * table + 1]; passed < most;) {
        const long middle = most - (most - passed) / 2;

        if (tables[start + middle * PIECE_ENTRIES + PIECE_X] <= argument)
            passed = middle;
        else
            most = middle - 1;
    }
    return (double)(start + passed * PIECE_ENTRIES);
}

#endif
