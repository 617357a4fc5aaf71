/* From the command line to a stepper. */
#include "cli/cells/simulation.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_model(simulation *s)
{
    const unsigned features = stria_model_features(s->model);
    const int64_t axes = stria_model_count(s->model, STRIA_SYMBOL_AXIS);

    s->axes = axes > 0 ? (int)axes : 1;
    if (!features)
        bad_usage(s->run, "the model has no grid, network, noise or next(): run it with stria ode");
    if (features & STRIA_MODEL_EDGES && !s->flags->weights)
        bad_usage(s->run, "--weights FILE is missing: the model's sum() runs over its edges");
    if (!(features & STRIA_MODEL_EDGES) && s->flags->weights)
        bad_usage(s->run, "--weights is of no use: the model has no sum()");
}

static const char *name_of_method(int method)
{
    return stria_cells_method_name((stria_cells_method)method);
}

static void read_seed(simulation *s)
{
    const char *text = s->flags->seed;
    char *end = NULL;

    errno = 0;
    s->options.seed = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno != 0)
        bad_usage(s->run, "--seed takes a whole number from 0 to 2^64 - 1, not \"%s\"", text);
}

/* One number serves for every axis. */
static void take_shape(simulation *s)
{
    const lengths *given = &s->flags->cells;

    if (given->count > 1 && given->count != s->axes)
        bad_usage(s->run, "--cells has %d lengths, but the model's cells lie along %d %s",
                  given->count, s->axes, s->axes == 1 ? "axis" : "axes");
    for (int i = 0; given->count > 0 && i < s->axes; i++)
        s->options.shape[i] = given->along[i % given->count];
}

/* A saved state gives the defaults. */
static void read_options(simulation *s)
{
    const stepper_flags *given = s->flags;
    stria_cells_options *options = &s->options;
    run *self = s->run;

    options->size = sizeof *options;
    if (given->load)
        require(self, stria_read_cells_options(self->context, given->load, s->model, options));
    if (given->single && options->type != STRIA_FLOAT) {
        options->type = STRIA_FLOAT;
        options->rtol = options->atol = 0; /* those of a run in double are out of a float's reach */
    }
    options->method =
        (stria_cells_method)read_method(self, given->method, name_of_method, (int)options->method);
    if (given->seed)
        read_seed(s);
    take_shape(s);
    if (given->from)
        options->start = read_number(self, "--from", given->from);
    options->step = read_positive_number(self, "--step", given->step, options->step);
    options->rtol = read_positive_number(self, "--rtol", given->cells_rtol, options->rtol);
    options->atol = read_positive_number(self, "--atol", given->cells_atol, options->atol);
    options->unchecked = given->unchecked;
}

static void destroy_cells(void *cells)
{
    stria_cells_destroy(cells);
}

static void create(simulation *s, const matrix_file *weights)
{
    stria_cells_options *options = &s->options;

    if (weights->reader && (weights->array.axes > 2 ||
                            stria_array_rows(&weights->array) != stria_array_cols(&weights->array)))
        refuse_shape(s->run, weights, "but a matrix of weights is square");
    if (!options->shape[0] && weights->reader)
        options->shape[0] = stria_array_rows(&weights->array);
    if (!options->shape[0])
        infer_shape(s);
    if (!options->shape[0])
        bad_usage(s->run, "--cells is missing: it gives their number, as in 1000 or 256x128");
    if (options->step == 0 &&
        stria_model_features(s->model) & (STRIA_MODEL_NOISE | STRIA_MODEL_RULES))
        bad_usage(s->run,
                  "--step is missing: a model with noise or update rules needs a given step");
    require(s->run, stria_cells_create(s->run->context, s->model, options, &s->stepper));
    own(s->run, s->stepper, destroy_cells);
    s->cells = 1;
    for (int i = 0; i < s->axes; i++)
        s->cells *= options->shape[i];
    require(s->run, stria_cells_get_options(s->stepper, options));
}

/* Loading compares the weights that the stepper has with those of the saved run. */
static void connect_and_load(const simulation *s, stria_reader *weights)
{
    const stepper_flags *given = s->flags;
    stria_context *context = s->run->context;

    if (weights && !given->new_weights)
        require(s->run, stria_reader_connect(weights, s->stepper));

    const stria_status status =
        given->load ? stria_load_cells(context, s->stepper, given->load) : STRIA_OK;
    if (status == STRIA_BAD_ARGUMENT && weights && !given->new_weights)
        bad_usage(s->run, "%s; if %s is meant, add --new-weights", stria_message(context),
                  given->weights);
    require(s->run, status);
    if (given->new_weights)
        require(s->run, stria_reader_connect(weights, s->stepper));
}

static void find_end(simulation *s)
{
    const stepper_flags *given = s->flags;
    const double step = s->options.step;

    require(s->run, stria_cells_get_clock(s->stepper, &s->from, &s->first_step));
    s->to = given->to ? read_number(s->run, "--to", given->to) : INFINITY;

    const double slack = 1e-9 * step + 1e-15 * (fabs(s->from) + fabs(s->to));
    const double count = given->to ? ceil((s->to - s->from - slack) / step) : (double)given->steps;
    if (s->to < s->from - slack)
        bad_usage(s->run, "--to %s is before t = %.10g, where the run starts", given->to, s->from);
    s->to = fmax(s->to, s->from);
    s->steps = INT64_MAX;
    if (given->to && step == 0)
        return;
    if (!(count + (double)s->first_step < 1e15))
        bad_usage(s->run, "the run would take more than 1e15 steps");
    s->steps = (int64_t)fmax(count, 0);
}

static void read_times(simulation *s)
{
    const numbers *times = &s->times;

    if (s->options.step > 0)
        bad_usage(s->run, "--times needs adaptive steps: with a given step, use --every K");
    s->times = read_numbers(s->run, "--times", s->flags->times);
    for (int64_t i = 0; i < times->count; i++)
        if (!(times->values[i] >= (i ? times->values[i - 1] : s->from) &&
              times->values[i] <= s->to))
            bad_usage(s->run, "--times must rise from t = %.10g to the end at most, but has %.10g",
                      s->from, times->values[i]);
}

void prepare_stepper(simulation *s)
{
    const stepper_flags *given = s->flags;
    run *self = s->run;
    matrix_file weights = {0};

    s->model = read_model(self);
    check_model(s);
    s->kept = read_state_list(self, s->model, "--keep", given->keep);
    read_options(s);
    if (given->weights)
        weights = open_matrix_file(self, given->weights);
    create(s, &weights);
    connect_and_load(s, weights.reader);
    release(self, weights.reader);
    apply_settings(s);
    check_mask(s);
    find_end(s);
    if (given->times)
        read_times(s);
}
