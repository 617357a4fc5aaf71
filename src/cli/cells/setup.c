/* From the command line to a stepper. */
#include "cli/cells/simulation.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static stria_status refuse(const simulation *s, const char *fault)
{
    return stria_fail(s->run->context, STRIA_BAD_ARGUMENT, "%s", fault);
}

static stria_status check_model(simulation *s)
{
    const unsigned features = stria_model_features(s->model);
    const int64_t axes = stria_model_count(s->model, STRIA_SYMBOL_AXIS);

    s->axes = axes > 0 ? (int)axes : 1;
    if (!features)
        return refuse(s, "the model has no grid, network, noise or next(): run it with stria ode");
    if (features & STRIA_MODEL_EDGES && !s->words->weights)
        return refuse(s, "--weights FILE is missing: the model's sum() runs over its edges");
    if (!(features & STRIA_MODEL_EDGES) && s->words->weights)
        return refuse(s, "--weights is of no use: the model has no sum()");
    return STRIA_OK;
}

static const char *name_of_method(int method)
{
    return stria_cells_method_name((stria_cells_method)method);
}

static stria_status read_seed(simulation *s)
{
    const char *text = s->words->seed;
    char *end = NULL;

    if (!text)
        return STRIA_OK;
    errno = 0;
    s->options.seed = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && errno == 0)
        return STRIA_OK;
    return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                      "--seed takes a whole number from 0 to 2^64 - 1, not \"%s\"", text);
}

/* One number serves for every axis. */
static stria_status take_shape(simulation *s)
{
    const lengths *given = &s->words->cells;

    if (given->count > 1 && given->count != s->axes)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--cells has %d lengths, but the model's cells lie along %d %s",
                          given->count, s->axes, s->axes == 1 ? "axis" : "axes");
    for (int i = 0; given->count > 0 && i < s->axes; i++)
        s->options.shape[i] = given->along[i % given->count];
    return STRIA_OK;
}

/* A saved state gives the defaults. */
static stria_status read_options(simulation *s)
{
    const stepper_words *given = s->words;
    stria_cells_options *options = &s->options;
    run *self = s->run;

    options->size = sizeof *options;

    const stria_status status =
        given->load ? stria_read_cells_options(self->context, given->load, s->model, options)
                    : STRIA_OK;
    if (status != STRIA_OK)
        return status;
    if (given->single && options->type != STRIA_FLOAT) {
        options->type = STRIA_FLOAT;
        options->rtol = options->atol = 0; /* those of a run in double are out of a float's reach */
    }

    int method = (int)options->method;
    if (read_method(self, given->method, name_of_method, &method) || read_seed(s) ||
        take_shape(s) ||
        (given->from && read_number(self, "--from", given->from, &options->start)) ||
        read_positive_number(self, "--step", given->step, &options->step) ||
        read_positive_number(self, "--rtol", given->newton_rtol, &options->rtol) ||
        read_positive_number(self, "--atol", given->newton_atol, &options->atol))
        return STRIA_BAD_ARGUMENT;
    options->method = (stria_cells_method)method;
    return STRIA_OK;
}

static stria_status create(simulation *s, operand *weights)
{
    stria_cells_options *options = &s->options;
    stria_status status = STRIA_OK;

    if (weights->reader && (weights->array.axes > 2 ||
                            stria_array_rows(&weights->array) != stria_array_cols(&weights->array)))
        return refuse_shape(s->run, weights, "but a matrix of weights is square");
    if (!options->shape[0] && weights->reader)
        options->shape[0] = stria_array_rows(&weights->array);
    if (!options->shape[0])
        status = infer_shape(s);
    if (status == STRIA_OK && !options->shape[0])
        return refuse(s, "--cells is missing: it gives their number, as in 1000 or 256x128");
    if (status == STRIA_OK)
        status = stria_cells_create(s->run->context, s->model, options, &s->stepper);
    if (status != STRIA_OK)
        return status;
    s->cells = 1;
    for (int i = 0; i < s->axes; i++)
        s->cells *= options->shape[i];
    return stria_cells_get_options(s->stepper, options);
}

/* Loading compares the weights that the stepper has with those of the saved run. */
static stria_status connect_and_load(const simulation *s, stria_reader *weights)
{
    const stepper_words *given = s->words;
    stria_context *context = s->run->context;
    stria_status status =
        weights && !given->new_weights ? stria_reader_connect(weights, s->stepper) : STRIA_OK;

    if (status != STRIA_OK || !given->load)
        return status;
    status = stria_load_cells(context, s->stepper, given->load);
    if (given->new_weights)
        return status == STRIA_OK ? stria_reader_connect(weights, s->stepper) : status;
    if (status == STRIA_BAD_ARGUMENT && weights)
        return stria_fail(context, status, "%s; if %s is meant, add --new-weights",
                          stria_message(context), given->weights);
    return status;
}

/* A run that has kept to its steps since its start stays on those very times. */
double time_at(const simulation *s, int64_t steps)
{
    const double start = s->options.start;
    const double step = s->options.step;

    if (s->from == start + (double)s->first_step * step)
        return start + (double)steps * step;
    return s->from + (double)(steps - s->first_step) * step;
}

static stria_status find_end(simulation *s)
{
    const stepper_words *given = s->words;
    double count = (double)given->steps;

    if (stria_cells_get_clock(s->stepper, &s->from, &s->first_step) ||
        (given->to && read_number(s->run, "--to", given->to, &s->to)))
        return STRIA_BAD_ARGUMENT;
    if (given->to) {
        const double exact = (s->to - s->from) / s->options.step;
        const double slack = 1e-9 + 1e-15 * (fabs(s->from) + fabs(s->to)) / s->options.step;

        if (exact < -slack)
            return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                              "--to %s is before t = %.10g, where the run starts", given->to,
                              s->from);
        count = ceil(exact - slack);
    }
    if (!(count + (double)s->first_step < 0x1p53))
        return refuse(s, "the run would take more than 2^53 steps");
    s->last_step = s->first_step + (int64_t)count;
    if (!given->to || count <= 0)
        s->to = time_at(s, s->last_step);
    return STRIA_OK;
}

stria_status prepare_stepper(simulation *s)
{
    const stepper_words *given = s->words;
    run *self = s->run;
    operand weights = {0};
    stria_status status = read_model(self, &s->model);

    if (status == STRIA_OK)
        status = check_model(s);
    if (status == STRIA_OK)
        status = read_state_list(self, s->model, "--keep", given->keep, &s->kept);
    if (status == STRIA_OK)
        status = read_options(s);
    if (status == STRIA_OK && given->weights)
        status = open_operand(self, given->weights, &self->given.reading, &weights);
    if (status == STRIA_OK)
        status = create(s, &weights);
    if (status == STRIA_OK)
        status = connect_and_load(s, weights.reader);
    close_operand(&weights);
    if (status == STRIA_OK)
        status = apply_settings(s);
    if (status == STRIA_OK)
        status = check_mask(s);
    return status == STRIA_OK ? find_end(s) : status;
}
