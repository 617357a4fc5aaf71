#include "coupled/running.h"

static cell_run present;

static void require_ok(stria_status status)
{
    if (status != STRIA_OK)
        fail_msg("%s: %s", stria_status_name(status), stria_message(rig.context));
}

void end_run(void)
{
    stria_cells_destroy(present.stepper);
    stria_model_destroy(present.model);
    present = (cell_run){.report.size = sizeof present.report};
}

cell_run *begin_run(const char *text, stria_cells_options options)
{
    end_run();
    options.size = sizeof options;
    present.options = options;
    require_ok(stria_model_parse(rig.context, text, &present.model));
    require_ok(stria_cells_create(rig.context, present.model, &options, &present.stepper));
    present.states = stria_model_count(present.model, STRIA_SYMBOL_STATE);
    present.cells =
        options.shape[0] * greatest(options.shape[1], 1) * greatest(options.shape[2], 1);
    return &present;
}

void set_parameter(const cell_run *run, const char *name, double value)
{
    require_ok(stria_cells_set(run->stepper, STRIA_SYMBOL_PARAMETER,
                               stria_model_find(run->model, STRIA_SYMBOL_PARAMETER, name),
                               stria_vector(&value, 1)));
}

stria_status try_step_to(cell_run *run, int64_t steps)
{
    return stria_cells_advance(run->stepper, (double)steps * run->options.step, NULL, &run->report);
}

void step_to(cell_run *run, int64_t steps)
{
    require_ok(try_step_to(run, steps));
    expect(run->report.device == rig.options.device, "it ran on the other device");
}

double *new_doubles(int64_t count)
{
    const size_t bytes = (size_t)count * sizeof(double);

    return memset(case_memory((int64_t)bytes), 0, bytes);
}

double *states_of(const cell_run *run)
{
    double *values = new_doubles(run->cells * run->states);

    require_ok(stria_cells_get(run->stepper, STRIA_SYMBOL_STATE, 0,
                               stria_col_major(values, run->cells, run->states, run->cells)));
    return values;
}

double largest_difference(const double *a, const double *b, int64_t count)
{
    double largest = 0;

    for (int64_t i = 0; i < count; i++) {
        const double difference = fabs(a[i] - b[i]);

        largest = difference > largest || isnan(difference) ? difference : largest;
    }
    return largest;
}
