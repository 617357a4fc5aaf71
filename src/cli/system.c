#include "cli/system.h"

#include "cli/saved.h"

#include <unistd.h>

void close_system(linear_system *system)
{
    close_operand(&system->a);
    close_operand(&system->b);
}

const operand *subject_of(const linear_system *system)
{
    return system->saved.name ? &system->saved : &system->a;
}

bool is_row_vector(const stria_array *b, int64_t n)
{
    return b->rows == 1 && b->cols == n && n != 1;
}

static stria_status open_saved(run *self, linear_system *system)
{
    const arguments *given = &self->given;
    const stria_array *factors = &system->saved.array;
    const stria_array *a = &system->a.array;
    stria_report report;
    char complaint[1024];

    if (given->augmented)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "%s holds saved factors, so --augmented finds no B in it",
                          given->operands[0]);

    stria_status status = describe_saved(self, given->operands[0], &system->saved, &report);
    system->type = factors->type;
    if (status != STRIA_OK || !given->matrix)
        return status;
    status = open_operand(self, given->matrix, &given->reading, &system->a);
    if (status != STRIA_OK ||
        (a->dimensions < 3 && a->rows == factors->rows && a->cols == factors->cols))
        return status;
    (void)snprintf(complaint, sizeof complaint, "but the matrix of %s is %s", system->saved.name,
                   shape_in_words(factors).text);
    return refuse_shape(self, &system->a, complaint);
}

stria_status open_matrix(run *self, linear_system *system)
{
    const arguments *given = &self->given;
    stria_status status = given->output ? check_output(self, given->output) : STRIA_OK;

    if (status == STRIA_OK && stria_is_factor_file(given->operands[0]))
        return open_saved(self, system);
    if (status == STRIA_OK)
        status = open_operand(self, given->operands[0], &given->reading, &system->a);
    if (status == STRIA_OK && given->matrix)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "--matrix goes with saved factors, and %s is a matrix itself",
                          system->a.name);
    if (status == STRIA_OK && system->a.array.dimensions == 3 && !system->takes_batch)
        return refuse_shape(self, &system->a, "not a matrix");
    system->type = system->a.array.type;
    return status;
}

static stria_status check_destination(run *self, const linear_system *system)
{
    const arguments *given = &self->given;
    const stria_array *answer = &system->answer;
    const int64_t count = answer->dimensions == 3 ? answer->count : 1;

    if (given->output && (answer->dimensions < 3 || !is_standard_output(given->output)))
        return stria_check_output(self->context, given->output, answer);
    if (given->output || given->json || given->dry_run ||
        count * answer->rows * answer->cols <= MOST_PRINTED || !isatty(STDOUT_FILENO))
        return STRIA_OK;
    return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                      "the answer is %s, too large for a terminal: give -o FILE, or -o - to print "
                      "it anyway",
                      shape_in_words(answer).text);
}

stria_status check_device(run *self)
{
    if (self->given.options.device == STRIA_DEVICE_GPU && !stria_gpu_name(self->context))
        return stria_fail(self->context, STRIA_DEVICE_ERROR, "--device gpu: %s",
                          stria_message(self->context));
    return STRIA_OK;
}

stria_status check_answer_and_device(run *self, const linear_system *system)
{
    const stria_status status = check_destination(self, system);

    return status == STRIA_OK ? check_device(self) : status;
}
