/* The progress of a factorization that is one part of a longer stage. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_PROGRESS_H
#define STRIA_SOLVE_LEAST_SQUARES_PROGRESS_H

#include "base/span.h"
#include "stria/context.h"

/* The part `range` of a stage that has `total` units. */
typedef struct progress_part {
    const stria_options *caller;
    const char *stage;
    span range;
    int64_t total;
} progress_part;

static inline int pass_on_progress(void *data, const char *stage, double fraction)
{
    const progress_part *part = data;
    const double done = (double)part->range.begin + fraction * (double)length(part->range);

    (void)stage;
    return part->caller->progress(part->caller->progress_data, part->stage,
                                  done / (double)part->total);
}

/* Options for the factorization. They point to `part`. */
static inline stria_options options_for(progress_part *part)
{
    return (stria_options){.size = sizeof(stria_options),
                           .progress = part->caller->progress ? pass_on_progress : NULL,
                           .progress_data = part};
}

#endif
