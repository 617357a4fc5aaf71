#include "cli/system.h"

#include <unistd.h>

void close_system(linear_system *system)
{
    close_operand(&system->a);
    close_operand(&system->b);
}

stria_status refuse_shape(run *self, operand *file, const char *complaint)
{
    const stria_status status =
        file->array.format == STRIA_FORMAT_TEXT ? stria_reader_check(file->reader) : STRIA_OK;

    if (status != STRIA_OK)
        return status;
    return stria_fail(self->context, STRIA_BAD_FILE, "%s is %s, %s", file->name,
                      shape_in_words(&file->array).text, complaint);
}

stria_status open_matrix(run *self, linear_system *system)
{
    const arguments *given = &self->given;
    stria_status status = given->output ? check_output(self, given->output) : STRIA_OK;

    if (status == STRIA_OK)
        status = open_operand(self, given->operands[0], &given->reading, &system->a);
    if (status == STRIA_OK && system->a.array.dimensions == 3)
        return refuse_shape(self, &system->a, "not a matrix");
    system->type = system->a.array.type;
    return status;
}

static stria_status check_destination(run *self, const linear_system *system)
{
    const arguments *given = &self->given;
    const stria_array *answer = &system->answer;

    if (given->output)
        return stria_check_output(self->context, given->output, answer);
    if (given->json || answer->rows * answer->cols <= MOST_PRINTED || !isatty(STDOUT_FILENO))
        return STRIA_OK;
    return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                      "the answer is %s, too large for a terminal: give -o FILE, or -o - to print "
                      "it anyway",
                      shape_in_words(answer).text);
}

/* On the CPU the factors lie in host memory too, in single precision at the least. */
static double least_for_factors(const run *self, const linear_system *system)
{
    const bool may_be_halved =
        self->given.options.precision != STRIA_PRECISION_FULL &&
        (system->type == STRIA_DOUBLE || system->type == STRIA_COMPLEX_DOUBLE);
    const double n = (double)system->a.array.rows;

    return n * n * (double)stria_type_size(system->type) / (may_be_halved ? 2 : 1);
}

static stria_status check_memory(run *self, const linear_system *system, int64_t held)
{
    const stria_options *options = &self->given.options;
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);
    const bool is_b_larger = system->b.reader && bytes_of(&system->b.array, system->type) >
                                                     bytes_of(&system->a.array, system->type);
    const operand *culprit = is_b_larger ? &system->b : &system->a;
    double needed = (double)held + least_for_factors(self, system);

    if (needed > (double)available && options->device != STRIA_DEVICE_CPU &&
        stria_gpu_name(self->context))
        needed = (double)held;
    if (needed <= (double)available)
        return STRIA_OK;
    return stria_fail(self->context, STRIA_OUT_OF_MEMORY,
                      "%s is %s: solving takes at least %s of memory, and %s %s", culprit->name,
                      shape_in_words(&culprit->array).text, size_in_words(needed).text,
                      available == options->memory ? "--memory allows" : "what is free is",
                      size_in_words((double)available).text);
}

stria_status prepare_system(run *self, linear_system *system)
{
    const int64_t held =
        bytes_of(&system->a.array, system->type) + bytes_of(&system->b.array, system->type);
    stria_options options = self->given.options;

    system->answer.size = sizeof system->answer;
    system->answer.type = system->type;
    self->report.n = system->a.array.rows;

    stria_status status = check_destination(self, system);
    if (status == STRIA_OK && options.device == STRIA_DEVICE_GPU && !stria_gpu_name(self->context))
        status = stria_fail(self->context, STRIA_DEVICE_ERROR, "--device gpu: %s",
                            stria_message(self->context));
    if (status == STRIA_OK)
        status = check_memory(self, system, held);
    if (status != STRIA_OK || options.memory == 0)
        return status;
    options.memory = options.memory > held ? options.memory - held : 1;
    return stria_set_options(self->context, &options);
}
