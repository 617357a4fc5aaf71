/* From the diagnostics of a finished call to its status. */
#ifndef STRIA_SOLVE_STATUS_H
#define STRIA_SOLVE_STATUS_H

#include "solve/linear_system.h"

/* STRIA_OK, or else STRIA_INACCURATE or STRIA_ILL_CONDITIONED with the message set. */
stria_status judge(stria_context *context, const scaled_system *s, const solve_outcome *found);

#endif
