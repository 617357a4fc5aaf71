/* Heat leaving a disc whose edge is kept cold, with a look at its middle along the way. */
#include <stria/stria.h>

#include <inttypes.h>
#include <stdio.h>

enum { SIDE = 101 };

static const char equations[] = "grid x = [-1, 1], y = [-1, 1]\n"
                                "mask x^2 + y^2 < 1\n"
                                "state u = 1\n"
                                "boundary u = 0\n"
                                "u' = laplacian(u)\n";

static int print_middle(void *data, int64_t steps, double time, stria_matrix values)
{
    (void)data;
    printf("step %" PRId64 ": u = %.3f at t = %g\n", steps,
           ((const double *)values.data)[SIDE * SIDE / 2], time);
    return 0;
}

int main(void)
{
    const stria_cells_options options = {
        .size = sizeof options, .shape = {SIDE, SIDE}, .step = 0.002, .method = STRIA_CELLS_ADI2};
    const stria_cells_output output = {.size = sizeof output, .every = 50, .receive = print_middle};
    stria_context *context = stria_create();
    stria_model *model = NULL;
    stria_cells *cells = NULL;
    const int failed = stria_model_parse(context, equations, &model) ||
                       stria_cells_create(context, model, &options, &cells) ||
                       stria_cells_advance(cells, 0.3, &output, NULL);

    if (failed)
        (void)fprintf(stderr, "%s\n", stria_message(context));
    stria_cells_destroy(cells);
    stria_model_destroy(model);
    stria_destroy(context);
    return failed;
}
