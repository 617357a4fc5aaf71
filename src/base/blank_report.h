/* The report of a call that has computed nothing. */
#ifndef STRIA_BASE_BLANK_REPORT_H
#define STRIA_BASE_BLANK_REPORT_H

#include "stria/solve.h"

#include <math.h>

static inline stria_report blank_report(void)
{
    return (stria_report){.size = sizeof(stria_report),
                          .backward_error = NAN,
                          .forward_error = NAN,
                          .rcond = NAN,
                          .rcond_equilibrated = NAN,
                          .pivot_growth = NAN,
                          .log_abs_det = NAN,
                          .det_sign = {NAN, NAN}};
}

#endif
