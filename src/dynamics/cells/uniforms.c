/* The values that all cells share, which the host works out in double. */
#include "dynamics/cells/stepper.h"
#include "dynamics/model/interpret.h"

/* NOLINTBEGIN(readability-non-const-parameter): both are written through the frame. */
void evaluate_uniforms(const stria_cells *cells, const program *p, moment when, double *slots,
                       double *results)
{
    static const double zeros[MOST_CELL_STATES];
    double extent[AXES] = {cells->extent[0], cells->extent[1], cells->extent[2]};
    double step[STEP_INPUTS] = {[STEP_SIZE] = when.step,
                                [STEP_COUNT] = (double)when.steps,
                                [STEP_VARIANCE] = when.has_noise ? when.step : 0,
                                [STEP_ATOL] = atol_of(cells)};
    const frame f = {.inputs = {[INPUT_TIME] = &when.time,
                                [INPUT_PARAMETER] = cells->parameters,
                                [INPUT_STEP] = step,
                                [INPUT_CONTROL] = (double *)(when.controls ? when.controls : zeros),
                                [INPUT_EXTENT] = extent},
                     .outputs = {[OUTPUT_VECTOR] = results},
                     .slots = slots};

    interpret(p, &f);
}
/* NOLINTEND(readability-non-const-parameter) */
