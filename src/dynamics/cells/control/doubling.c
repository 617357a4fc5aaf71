/* A step beside two half steps, and what can be read from them. */
#include "dynamics/cells/control/control.h"

#include "backend/numbers.h"
#include "dynamics/cells/tuning.h"
#include "dynamics/common/shared/controller.h"

#include <math.h>

void prepare_doubling(stria_cells *cells, queue q)
{
    prepare_plan(cells, q, PLAN_COMPARE);
    prepare_plan(cells, q, PLAN_PATH);
    prepare_plan(cells, q, PLAN_PROBE);
    reserve_fields(cells, q, &cells->halves, state_count(cells->model), "the control of the error");
}

void compare_states(stria_cells *cells, queue q, const buffer *first, const buffer *second)
{
    gather_measures(cells, q, PLAN_COMPARE, (moment){.from = first, .to = second});
}

int64_t find_worst_cell(stria_cells *cells, queue q, int state, const buffer *first,
                        const buffer *second)
{
    enum { CHUNK = 2048 };
    double values[2][CHUNK] = {{0}};
    double largest = -1;
    int64_t worst = 0;

    for (int64_t begin = 0; begin < cells->count && !failed(q); begin += CHUNK) {
        const span part = between(begin, least(begin + CHUNK, cells->count));
        const view a = packed(values[0], cells->options.type, length(part), 1);
        const view b = packed(values[1], cells->options.type, length(part), 1);

        download(q, rows(fields_in(cells, first, between(state, state + 1)), part), a);
        download(q, rows(fields_in(cells, second, between(state, state + 1)), part), b);
        for (int64_t i = 0; i < a.rows; i++) {
            const double difference = fabs(load_part(a, i, 0, 0) - load_part(b, i, 0, 0));

            worst = difference > largest ? begin + i : worst;
            largest = fmax(largest, difference);
        }
    }
    return worst;
}

/* A plan leaves alone the measures that it lacks, and the other may have set them. */
void measure_path(stria_cells *cells, queue q, plan_id id, moment when)
{
    for (int s = 0; s < state_count(cells->model); s++)
        cells->measures[s][MEASURE_JUMP] = cells->measures[s][MEASURE_STRIDE] =
            (cell_statistics){0};
    gather_measures(cells, q, id, when);
}

cell_failure try_step(stria_cells *cells, queue q, plan_id id, moment when)
{
    const error_audit *audit = &cells->watch.audit;
    const double half = when.step / 2;

    prepare_plan(cells, q, id);

    const int64_t passes = cells->plans[id].plan.count;
    const buffer *scratch = &cells->scratch;
    moment first = {.time = when.time, .step = half, .steps = when.steps, .from = when.from};
    moment second = first;
    moment whole = first;

    first.to = second.from = whole.to = when.other = scratch;
    second.to = when.to = &cells->halves;
    second.time += half;
    second.passes = passes;
    whole.step = when.step;
    whole.passes = 2 * passes;

    run_plan(cells, q, id, first);
    run_plan(cells, q, id, second);
    measure_path(cells, q, audit->is_running && audit->is_thorough ? PLAN_SCREEN : PLAN_PATH, when);
    run_plan(cells, q, id, whole);

    const cell_failure failure = take_failure(cells, q, id);
    if (!failure.outcome) {
        compare_states(cells, q, scratch, &cells->halves);
        gather_measures(cells, q, PLAN_PROBE, when);
    }
    poll_progress(cells, q);
    return failure;
}

double size_of_state(const stria_cells *cells, int state)
{
    return largest_of(cells->measures[state][MEASURE_VALUE]);
}

/* What is small beside the rate's whole variation is the curvature of a smooth forcing, or slack in
 * its bounds. The half steps see the one, and the other is no error. */
double unseen_change(const stria_cells *cells, int state, double step)
{
    const cell_statistics *measures = cells->measures[state];
    const double unseen = measures[MEASURE_UNSEEN].highest;

    return step * fmax(measures[MEASURE_JUMP].highest,
                       unseen > RESOLVED_SHARE * measures[MEASURE_VARIATION].highest ? unseen : 0);
}

bool is_abrupt(const stria_cells *cells, moment when)
{
    const compiled_plan *probe = &cells->plans[PLAN_PROBE];
    double count = 0;

    evaluate_uniforms(cells, &probe->plan.is_abrupt, when, probe->slots, &count);
    return count != 0;
}

bool misses_growth(const stria_cells *cells, int state)
{
    return cells->measures[state][MEASURE_GROWTH].highest > 0;
}

bool damps_growth(const stria_cells *cells, double step)
{
    return cells->measures[0][MEASURE_DAMPING].highest * cells->options.step >
           SUSPECT_DAMPING * step;
}

double least_step(const stria_cells *cells, double time)
{
    return fmax(16 * TIME_RESOLUTION * fabs(time), is_single(cells->options.type) ? 1e-30 : 1e-200);
}
