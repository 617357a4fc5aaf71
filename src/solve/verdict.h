/* From the figures of a finished call to its status. */
#ifndef STRIA_SOLVE_VERDICT_H
#define STRIA_SOLVE_VERDICT_H

#include "solve/system.h"

/* STRIA_OK, or else STRIA_INACCURATE or STRIA_ILL_CONDITIONED with the message set. */
stria_status judge(stria_context *context, const linear_system *s, const findings *found);

#endif
