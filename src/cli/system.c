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
    return stria_array_rows(b) == 1 && stria_array_cols(b) == n && n != 1;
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
    system->saved_rcond = report.rcond;
    if (status != STRIA_OK || !given->matrix)
        return status;
    status = open_operand(self, given->matrix, &given->reading, &system->a);
    if (status != STRIA_OK || (a->axes < 3 && stria_array_rows(a) == stria_array_rows(factors) &&
                               stria_array_cols(a) == stria_array_cols(factors)))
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
    if (status == STRIA_OK && system->a.array.axes > (system->takes_batch ? 3 : 2))
        return refuse_shape(self, &system->a,
                            system->takes_batch ? "not a matrix or a batch of matrices"
                                                : "not a matrix");
    system->type = system->a.array.type;
    return status;
}

/* What A showed helps with B: its decimal mark, and for raw binary the number of rows. */
static stria_read_options options_for_b(const run *self, const stria_array *a)
{
    stria_read_options options = self->given.reading;

    if (options.decimal == STRIA_DECIMAL_AUTO && a->decimal == STRIA_DECIMAL_COMMA)
        options.decimal = STRIA_DECIMAL_PREFER_COMMA;
    if (a->format == STRIA_FORMAT_RAW) {
        options.raw_axes = 2;
        options.raw_shape[0] = stria_array_rows(a);
        options.raw_shape[1] = 0;
    }
    return options;
}

/* Saved factors fix the precision. A complex B stays complex. */
static stria_type type_of_answer(run *self, const linear_system *system)
{
    const operand *a = subject_of(system);
    const stria_type both = common_type(a->array.type, system->b.array.type);

    if (a != &system->saved || is_single(both) == is_single(a->array.type))
        return both;
    note(self, "%s: rounded to single precision, which the factors in %s have", system->b.name,
         a->name);
    return both == STRIA_DOUBLE ? STRIA_FLOAT : STRIA_COMPLEX_FLOAT;
}

stria_status open_right_sides(run *self, linear_system *system)
{
    const stria_array *a = &subject_of(system)->array;
    const stria_array *b = &system->b.array;
    const stria_read_options options = options_for_b(self, &system->a.array);
    char complaint[1024];

    if (stria_array_rows(a) != stria_array_cols(a))
        return refuse_shape(
            self, &system->a,
            stria_array_cols(a) == stria_array_rows(a) + 1
                ? "not square; if its last column is b, give it alone with --augmented"
                : "not square");

    const stria_status status = open_operand(self, self->given.operands[1], &options, &system->b);
    if (status != STRIA_OK)
        return status;
    if (b->axes > 2 ||
        (stria_array_rows(b) != stria_array_rows(a) && !is_row_vector(b, stria_array_rows(a)))) {
        (void)snprintf(complaint, sizeof complaint,
                       "but %s is %s: the right-hand side needs %" PRId64 " rows",
                       subject_of(system)->name, shape_in_words(a).text, stria_array_rows(a));
        return refuse_shape(self, &system->b, complaint);
    }
    if (is_row_vector(b, stria_array_rows(a)))
        note(self, "%s: took its one row as the right-hand side", system->b.name);
    system->type = type_of_answer(self, system);
    system->answer = (stria_array){.axes = b->axes, .shape = {b->shape[0], b->shape[1]}};
    return STRIA_OK;
}

static stria_status check_destination(run *self, const linear_system *system)
{
    const arguments *given = &self->given;
    const stria_array *answer = &system->answer;

    if (given->output && (answer->axes < 3 || !is_standard_output(given->output)))
        return stria_check_output(self->context, given->output, answer);
    if (given->output || given->json || given->dry_run ||
        stria_array_rows(answer) * stria_array_cols(answer) <= MOST_PRINTED ||
        !isatty(STDOUT_FILENO))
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
