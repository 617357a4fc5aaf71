/* Models: the equations that <stria/ode.h> and <stria/cells.h> step, as text or as C functions.
 *
 * A model is M y' = f(t, y, p), with states y and parameters p. M is diagonal: 1 for a state with a
 * rate equation, 0 for an algebraic one. docs/models.md describes the language. A model never
 * changes and belongs to no context, so threads may share it. */
#ifndef STRIA_MODEL_H
#define STRIA_MODEL_H

#include "stria/context.h"
#include "stria/matrix.h"
#include "stria/outcome.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stria_model stria_model;

/* Each kind of symbol is numbered from 0, in the order of its declarations. */
typedef enum stria_symbol_kind {
    STRIA_SYMBOL_STATE = 0,
    STRIA_SYMBOL_PARAMETER = 1,
    STRIA_SYMBOL_AXIS = 2,       /* of a grid */
    STRIA_SYMBOL_EXPRESSION = 3, /* name = ... */
    STRIA_SYMBOL_TABLE = 4
} stria_symbol_kind;

/* What a model has beyond the equations of one system. With any of these it needs <stria/cells.h>,
 * and cannot be evaluated by the calls below. */
typedef enum stria_model_feature {
    STRIA_MODEL_GRID = 1,
    STRIA_MODEL_NETWORK = 2,
    STRIA_MODEL_EDGES = 4, /* sum() */
    STRIA_MODEL_PAIRS = 8, /* sum_all() */
    STRIA_MODEL_NOISE = 16,
    STRIA_MODEL_RULES = 32, /* next(u) = ... */
    STRIA_MODEL_MASK = 64
} stria_model_feature;

/* Fills `result` from the time and one system's states and parameters, in double precision whatever
 * the run's type. It returns 0; or a positive number if it has no value there, and a shorter step
 * is tried; or a negative one to end the call with STRIA_CANCELLED. It must not use the context. */
typedef int (*stria_model_fn)(void *data, double t, const double *y, const double *p,
                              double *result);

/* Start from `{.size = sizeof(stria_model_callbacks)}`. Only `states` and `rates` are required. */
typedef struct stria_model_callbacks {
    size_t size;
    int64_t states, parameters;
    void *data;
    stria_model_fn rates; /* result[i] = f_i */
    /* result[i * states + j] = df_i / dy_j, over zeros. Without it, finite differences. */
    stria_model_fn jacobian;
    stria_model_fn time_derivative; /* result[i] = df_i / dt. Without it, a finite difference. */
    stria_model_fn stop;            /* result[0] = nonzero where the system is to stop */
    const int *algebraic;           /* for each state, nonzero if its equation is 0 = f_i */
    int autonomous;                 /* nonzero: f does not depend on t */
    int concurrent;                 /* nonzero: several threads may call the functions at once */

    /* Times, in order, at which the functions jump or have a kink. Steps land on each, and each
     * side of it is evaluated a few roundings away, so it does not matter whether they test < or
     * <=. */
    const double *switch_times;
    int64_t switch_count;
} stria_model_callbacks;

/* Makes a model of `text`. A mistake is STRIA_BAD_ARGUMENT, and the message shows its line with a
 * caret under its column. After a failure `*model` is NULL. */
STRIA_API stria_status stria_model_parse(stria_context *context, const char *text,
                                         stria_model **model);

/* The same for the text in a file, where a mistake is STRIA_BAD_FILE. */
STRIA_API stria_status stria_model_read(stria_context *context, const char *path,
                                        stria_model **model);

/* Makes a model of functions, which always run on the CPU. Its symbols are y0, y1, ... and p0, p1,
 * ..., and have no default values. */
STRIA_API stria_status stria_model_from_callbacks(stria_context *context,
                                                  const stria_model_callbacks *callbacks,
                                                  stria_model **model);

/* Makes a copy of a text model in which the table `name` has the given knots, whether or not it had
 * any. `knots` is a real matrix in host memory with a row for each: the argument, which must not
 * decrease from row to row, and the value. It is copied. After a failure `*made` is NULL. */
STRIA_API stria_status stria_model_with_table(stria_context *context, const stria_model *model,
                                              const char *name, stria_matrix knots,
                                              stria_model **made);

/* Frees a model. Destroy its steppers first. NULL is allowed. */
STRIA_API void stria_model_destroy(stria_model *model);

/* The text in UTF-8, which lasts as long as the model, or NULL for a model of functions. */
STRIA_API const char *stria_model_text(const stria_model *model);

/* The sum of the model's features. Later releases may add to them. */
STRIA_API unsigned stria_model_features(const stria_model *model);

/* How many symbols of that kind the model has. */
STRIA_API int64_t stria_model_count(const stria_model *model, stria_symbol_kind kind);

/* A symbol's name, which lasts as long as the model, or NULL if there is no such symbol. */
STRIA_API const char *stria_model_name(const stria_model *model, stria_symbol_kind kind,
                                       int64_t index);

/* A symbol's index, or -1. */
STRIA_API int64_t stria_model_find(const stria_model *model, stria_symbol_kind kind,
                                   const char *name);

/* A symbol's value in the text (a state's, at the default parameters), or NaN if it has none or
 * that differs from cell to cell. */
STRIA_API double stria_model_default(const stria_model *model, stria_symbol_kind kind,
                                     int64_t index);

/* Fills each row of `states` with the initial values that the text gives for that row of
 * `parameters`. One row of parameters serves all; without data they are the defaults. Both
 * matrices are float or double, in host memory. */
STRIA_API stria_status stria_model_initial_states(stria_context *context, const stria_model *model,
                                                  stria_matrix parameters, stria_matrix states);

/* Evaluates a text model at one point. Any result may be NULL, and so may `p`, for the defaults.
 * The results are laid out as those of the callbacks above. */
STRIA_API stria_status stria_model_evaluate(stria_context *context, const stria_model *model,
                                            double t, const double *y, const double *p,
                                            double *rates, double *jacobian,
                                            double *time_derivative);

/* Sets each row of the column `values` to the named expression at that row of the column `times`
 * and of `states`. The rows of `parameters` are taken in turn, over and over, which suits the
 * samples of <stria/ode.h>; without data they are the defaults. All are float or double, in host
 * memory. */
STRIA_API stria_status stria_model_expression(stria_context *context, const stria_model *model,
                                              const char *name, stria_matrix times,
                                              stria_matrix states, stria_matrix parameters,
                                              stria_matrix values);

/* A stable lower-case name ("too_many_steps"), or NULL for a value that has none. */
STRIA_API const char *stria_outcome_name(stria_outcome outcome);

#ifdef __cplusplus
}
#endif

#endif
