#include "ode/stepping.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static trial present;

view new_rows(stria_type type, int64_t rows, int64_t cols)
{
    const int64_t bytes = rows * cols * (int64_t)stria_type_size(type);

    return stria_view(memset(case_memory(bytes), 0, (size_t)bytes), type, rows, cols, cols, 1);
}

view clone_rows(view a)
{
    const view copy = new_rows(a.type, a.rows, a.cols);

    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            set_value(copy, i, j, value_at(a, i, j));
    return copy;
}

double value_at(view a, int64_t i, int64_t j)
{
    const int64_t at = i * a.row_stride + j * a.col_stride;

    if (a.type == STRIA_INT64)
        return (double)((int64_t *)a.data)[at];
    return a.type == STRIA_FLOAT ? ((float *)a.data)[at] : ((double *)a.data)[at];
}

void set_value(view a, int64_t i, int64_t j, double value)
{
    const int64_t at = i * a.row_stride + j * a.col_stride;

    if (a.type == STRIA_FLOAT)
        ((float *)a.data)[at] = (float)value;
    else
        ((double *)a.data)[at] = value;
}

void end_trial(void)
{
    stria_ode_destroy(present.ode);
    stria_model_destroy(present.model);
    present = (trial){.report.size = sizeof present.report};
}

static void open_stepper(stria_type type, int64_t systems, stria_ode_options options)
{
    options.size = sizeof options;
    if (!present.model ||
        stria_ode_create(rig.context, present.model, systems, &options, &present.ode))
        fail_msg("%s", stria_message(rig.context));
    present.states = new_rows(type, systems, stria_model_count(present.model, STRIA_SYMBOL_STATE));
    present.parameters =
        new_rows(type, systems, stria_model_count(present.model, STRIA_SYMBOL_PARAMETER));
}

trial *begin_trial(const char *text, stria_type type, int64_t systems, stria_ode_options options)
{
    end_trial();
    (void)stria_model_parse(rig.context, text, &present.model);
    open_stepper(type, systems, options);
    for (int64_t i = 0; i < systems; i++)
        for (int64_t j = 0; j < present.parameters.cols; j++)
            set_value(present.parameters, i, j,
                      stria_model_default(present.model, STRIA_SYMBOL_PARAMETER, j));
    expect_status(
        stria_model_initial_states(rig.context, present.model, present.parameters, present.states),
        STRIA_OK);
    return &present;
}

trial *begin_callback_trial(stria_model_callbacks callbacks, stria_type type, int64_t systems,
                            stria_ode_options options)
{
    end_trial();
    callbacks.size = sizeof callbacks;
    (void)stria_model_from_callbacks(rig.context, &callbacks, &present.model);
    open_stepper(type, systems, options);
    return &present;
}

stria_status advance_to(trial *t, double to, const stria_ode_output *output)
{
    stria_ode_output sized = output ? *output : (stria_ode_output){0};

    sized.size = sizeof sized;
    return stria_ode_advance(t->ode, t->states, t->parameters, to, &sized, &t->report);
}

double field_at(const trial *t, stria_ode_field field, int64_t system)
{
    const view values =
        new_rows(field <= STRIA_ODE_STEP ? STRIA_DOUBLE : STRIA_INT64, t->states.rows, 1);

    expect_status(stria_ode_get(t->ode, field, values), STRIA_OK);
    return value_at(values, system, 0);
}

bool expect_close(const char *what, double got, double wanted, double limit)
{
    return expect(fabs(got - wanted) <= limit * fabs(wanted), "%s is %.17g, not %.17g within %g",
                  what, got, wanted, limit);
}

void check_runs(const known_run *runs, int count, stria_ode_method last)
{
    static const stria_ode_method methods[] = {STRIA_ODE_RODAS5P, STRIA_ODE_RODAS3D,
                                               STRIA_ODE_DOPRI5, STRIA_ODE_BS5};
    const int used = last == STRIA_ODE_DOPRI5 ? COUNT_OF(methods) : (int)last;

    for (int i = 0; i < count; i++)
        for (int k = 0; k < used; k++) {
            const stria_ode_method m = methods[k];

            if (rig.real_gpu && k != i % used)
                continue;
            begin_case("%s by %s", runs[i].text, stria_ode_method_name(m));

            trial *t = begin_trial(runs[i].text, STRIA_DOUBLE, 1, (stria_ode_options){.method = m});
            expect_status(advance_to(t, runs[i].to, NULL), STRIA_OK);
            expect_close("the first state", value_at(t->states, 0, 0), runs[i].value,
                         runs[i].limit);
        }
    end_trial();
}

/* Each link is fed so strongly by the last that elimination must exchange rows. */
const char *chain_text(int n)
{
    static char text[1 << 16];
    int used = sprintf(text, "param k = 1\nstate y0 = 1; y0' = -k*y0\n");

    for (int i = 1; i < n; i++)
        used += sprintf(text + used, "state y%d = 0; y%d' = 1e4*(%s*y%d - y%d)\n", i, i,
                        i % 2 ? "4" : "0.25", i - 1, i);
    return text;
}
