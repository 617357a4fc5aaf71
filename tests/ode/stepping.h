/* What the steppers' tests share. */
#ifndef STRIA_TESTS_ODE_STEPPING_H
#define STRIA_TESTS_ODE_STEPPING_H

#include "stria/stria.h"
#include "support/support.h"

/* Systems in host memory, at the model's defaults. Starting another trial ends this one. */
typedef struct trial {
    stria_model *model;
    stria_ode *ode;
    view states, parameters;
    stria_ode_report report;
} trial;

trial *begin_trial(const char *text, stria_type type, int64_t systems, stria_ode_options options);

/* The same for callbacks, with states and parameters of zero. */
trial *begin_callback_trial(stria_model_callbacks callbacks, stria_type type, int64_t systems,
                            stria_ode_options options);

/* Every test calls it last. */
void end_trial(void);

stria_status advance_to(trial *t, double to, const stria_ode_output *output);

/* A row-major matrix of zeros that lasts for the case. */
view new_rows(stria_type type, int64_t rows, int64_t cols);
view clone_rows(view a);

double value_at(view a, int64_t i, int64_t j);
void set_value(view a, int64_t i, int64_t j, double value);
double field_at(const trial *t, stria_ode_field field, int64_t system);

/* Expects got = wanted within a relative `limit`. */
bool expect_close(const char *what, double got, double wanted, double limit);

/* A model whose first state has a known `value` at the time `to`. */
typedef struct known_run {
    const char *text;
    double to, value, limit;
} known_run;

/* At the default tolerances, by each adaptive method up to `last`. A GPU, which compiles a kernel
 * for each, takes the methods in turn. */
void check_runs(const known_run *runs, int count, stria_ode_method last);

/* A stiff chain of n equations, in a buffer that the next call reuses. */
const char *chain_text(int n);

#endif
