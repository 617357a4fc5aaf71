/* Noisy phase oscillators on a network from a file, which fall into step. A second run goes on
 * from the state that the first has saved.
 *
 * usage: example_oscillators WEIGHTS STATE.npz */
#include <stria/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char equations[] = "network\n"
                                "state theta = 2*pi*random(1)\n"
                                "theta' = 1 + sum(weight*sin(theta[j] - theta))\n"
                                "noise theta = 0.1\n";

/* The coherence is 1 if all phases agree, and near 0 if they are random. */
static stria_status print_coherence(stria_context *context, stria_cells *cells, int64_t n, double t)
{
    double *theta = n > 0 ? malloc((size_t)n * sizeof *theta) : NULL;
    double sums[2] = {0, 0};

    if (!theta)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of memory");

    const stria_status status =
        stria_cells_get(cells, STRIA_SYMBOL_STATE, 0, stria_vector(theta, n));
    for (int64_t i = 0; status == STRIA_OK && i < n; i++) {
        sums[0] += cos(theta[i]);
        sums[1] += sin(theta[i]);
    }
    if (status == STRIA_OK)
        printf("coherence %.2f at t = %g\n", hypot(sums[0], sums[1]) / (double)n, t);
    free(theta);
    return status;
}

int main(int count, char **words)
{
    stria_context *context = stria_create();
    stria_array weights = {.size = sizeof weights};
    stria_reader *reader = NULL;
    stria_model *model = NULL;
    stria_cells *cells = NULL;
    double t = 0;
    int failed = count == 3
                     ? stria_reader_open(context, words[1], NULL, &reader) ||
                           stria_reader_describe(reader, &weights)
                     : stria_fail(context, STRIA_BAD_ARGUMENT, "give WEIGHTS and STATE.npz") != 0;
    const stria_cells_options options = {
        .size = sizeof options, .shape = {weights.shape[0]}, .step = 0.01, .seed = 1};

    failed = failed || stria_model_parse(context, equations, &model) ||
             stria_cells_create(context, model, &options, &cells) ||
             stria_reader_connect(reader, cells) ||
             (access(words[2], F_OK) == 0 && stria_load_cells(context, cells, words[2])) ||
             stria_cells_get_clock(cells, &t, NULL) ||
             stria_cells_advance(cells, t + 10, NULL, NULL) ||
             stria_save_cells(context, cells, words[2]) ||
             print_coherence(context, cells, weights.shape[0], t + 10);
    if (failed)
        (void)fprintf(stderr, "%s\n", stria_message(context));
    stria_cells_destroy(cells);
    stria_model_destroy(model);
    stria_reader_destroy(reader);
    stria_destroy(context);
    return failed;
}
