/* Defines the cpu_engine that ENGINE names, for LANES lanes. */
#include "backend/cpu/scalar.h"
#include "stepper/cpu/arena.h"
#include "stepper/cpu/engine.h"
#include "stepper/cpu/platform.h"

static void lay_out(stepper *w, arena *from)
{
    lanes **vectors[] = {&w->y, &w->next, &w->slope, &w->drift, &w->point, &w->spare};
    const cpu_job *run = w->own.run;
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
    if (run->blocked)
        w->own.lu.a = run->blocked->host.data;
    if (has_callbacks(run->model))
        w->own.wide = (wide_arrays){
            .y = carve(from, n, sizeof(double)),
            .p = carve(from, parameters, sizeof(double)),
            .result = carve(from, needs_wide_jacobian(run) ? n * n : n, sizeof(double))};
}

static int64_t workspace_bytes(const cpu_job *run)
{
    stepper w = {.own.run = run};
    arena measured = {0};

    lay_out(&w, &measured);
    return measured.used;
}

static void advance(const cpu_job *run, span range, void *workspace, integer *tally)
{
    stepper w = {.job = run->job, .own.run = run};

    lay_out(&w, &(arena){workspace, 0});
    for (w.first = range.begin; w.first < range.end; w.first += LANES) {
        if (run->blocked && run->job->systems > 1)
            run->blocked->shift = 0;
        advance_systems(&w, tally);
    }
}

const cpu_engine KERNEL(ENGINE) = {LANES, workspace_bytes, advance};
