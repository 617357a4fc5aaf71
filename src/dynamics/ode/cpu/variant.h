/* Defines the cpu_engine that ENGINE names, for LANES lanes. */
#include "backend/cpu/scalar.h"
#include "dynamics/common/cpu/arena.h"
#include "dynamics/ode/cpu/engine.h"
#include "dynamics/ode/cpu/platform.h"

static void lay_out_wide_frame(stepper *w, arena *from)
{
    const stria_model *model = w->own.run->model;
    const int64_t results = greatest(RESULT_MODES + mode_count(model), most_wide_values(model));
    const size_t size = sizeof(wide_lanes);

    w->modes = carve(from, mode_count(model), size);
    w->results = carve(from, results, size);
    w->own.wide_values = carve(from, most_wide_values(model), sizeof(lanes));
    w->own.frame = (wide_frame){.states = carve(from, 2 * (int64_t)state_count(model), size),
                                .parameters = carve(from, parameter_count(model), size),
                                .modes = w->modes,
                                .controls = carve(from, CONTROL_COUNT, size),
                                .results = w->results,
                                .slots = carve(from, most_slots(model), size),
                                .tables = model->tables.data};
}

static void lay_out(stepper *w, arena *from)
{
    lanes **vectors[] = {&w->y,     &w->next, &w->lost,  &w->next_lost, &w->atol,
                         &w->rates, &w->dfdt, &w->point, &w->spare};
    const cpu_launch *run = w->own.run;
    const int64_t n = state_count(run->model);
    const int64_t parameters = parameter_count(run->model);
    const int64_t order = run->method->family == FAMILY_EXPLICIT || run->blocked ? 0 : n;

    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = carve(from, n, sizeof(lanes));
    for (int s = 0; s < MOST_STAGES; s++)
        w->k[s] = carve(from, n, sizeof(lanes));
    w->own.parameters = carve(from, parameters, sizeof(lanes));
    w->own.slots = carve(from, most_slots(run->model), sizeof(lanes));
    w->own.lu = (lanes_lu){.n = (int)n,
                           .a = carve(from, order * order, sizeof(lanes)),
                           .pivots = carve(from, order, sizeof(lanes)),
                           .steps = carve(from, order, sizeof(elimination)),
                           .indices = carve(from, order * order, sizeof(int))};
    lay_out_wide_frame(w, from);
    if (run->blocked)
        w->own.lu.a = run->blocked->host.data;
    if (has_callbacks(run->model))
        w->own.arguments = (callback_arrays){
            .y = carve(from, n, sizeof(double)),
            .p = carve(from, parameters, sizeof(double)),
            .result = carve(from, needs_wide_jacobian(run) ? n * n : n, sizeof(double))};
}

static int64_t workspace_bytes(const cpu_launch *run)
{
    stepper w = {.own.run = run};
    arena measured = {0};

    lay_out(&w, &measured);
    return measured.used;
}

static void advance(const cpu_launch *run, span range, void *workspace, integer *tally)
{
    stepper w = {.launch = run->launch, .own.run = run};

    lay_out(&w, &(arena){workspace, 0});
    memset(w.modes, 0, (size_t)modes_of(&w) * sizeof(wide_lanes));
    memset(w.own.frame.controls, 0, CONTROL_COUNT * sizeof(wide_lanes));
    for (w.first = range.begin; w.first < range.end; w.first += LANES) {
        if (run->blocked && run->launch->systems > 1)
            run->blocked->shift = 0;
        advance_systems(&w, tally);
    }
}

static void interpret_wide(const program *p, const wide_frame *given)
{
    const frame f = {.inputs = {[INPUT_TIME] = given->time,
                                [INPUT_STATE] = given->states,
                                [INPUT_PARAMETER] = given->parameters,
                                [INPUT_MODE] = given->modes,
                                [INPUT_CONTROL] = given->controls},
                     .outputs = {[OUTPUT_VECTOR] = given->results},
                     .slots = given->slots,
                     .tables = given->tables,
                     .needed = given->needed};

    interpret(p, &f);
}

const cpu_engine KERNEL(ENGINE) = {LANES, workspace_bytes, advance,
                                   IS_SINGLE ? NULL : interpret_wide};
