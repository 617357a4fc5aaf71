/* The checked solve for an operator and a factorization that another of Stria's libraries has. */
#ifndef STRIA_SOLVE_EXTERNAL_H
#define STRIA_SOLVE_EXTERNAL_H

#include "solve/accuracy/scaled_system.h"
#include "stria/source.h"

/* Their operands are in host memory. Its LU pivots. */
typedef struct external_system {
    stria_type type;
    int64_t n;
    const char *name;  /* for messages */
    int64_t rhs_width; /* right-hand sides to refine at once */
    matrix_operator matrix;
    stria_structure structure; /* as stated */
    method_set methods;        /* whose owner is that of the operator */
} external_system;

/* What such a library needs of the core: its own calls of these names, and a solve. */
typedef struct external_calls {
    queue (*begin_call)(stria_context *context, backend *engine);
    stria_status (*end_call)(stria_context *context, backend *engine);
    bool (*check_source)(stria_context *context, const stria_source *given, bool may_be_empty,
                         stria_source *source);
    stria_status (*solve)(stria_context *context, stria_operation operation,
                          const external_system *a, view b, view x, stria_report *report);
} external_calls;

/* NULL unless `version` is the core's own, as nothing in this header is stable. */
STRIA_API const external_calls *stria_private_external_calls(const char *version);

#endif
