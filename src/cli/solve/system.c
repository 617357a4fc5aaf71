#include "cli/solve/system.h"

#include "cli/solve/saved.h"

#include <unistd.h>

#define FIT_ADVICE "; for a least-squares fit, use stria lstsq"

const matrix_file *subject_of(const system_files *system)
{
    return system->saved.name ? &system->saved : &system->a;
}

int64_t matrix_width(const run *self, const system_files *system)
{
    return self->given.transpose ? system->equations : system->unknowns;
}

bool is_row_vector(const stria_array *b, int64_t n)
{
    return stria_array_rows(b) == 1 && stria_array_cols(b) == n && n != 1;
}

void check_system_operands(run *self, const char *command)
{
    const arguments *given = &self->given;

    if (given->augmented && given->operand_count == 2)
        bad_usage(self, "--augmented takes one file, not two");
    if (!given->augmented && given->operand_count == 1)
        bad_usage(self, "%s needs a file B after A, or --augmented if %s holds [A | B]", command,
                  given->operands[0]);
    if (!given->augmented &&
        is_standard_input(given->matrix ? given->matrix : given->operands[0]) &&
        is_standard_input(given->operands[1]))
        bad_usage(self, "only one file can come from standard input; see --augmented");
}

static void open_saved(run *self, system_files *system)
{
    const arguments *given = &self->given;
    const stria_array *factors = &system->saved.array;
    const stria_array *a = &system->a.array;
    stria_report report;

    if (given->augmented)
        bad_usage(self, "%s holds saved factors, so --augmented finds no B in it",
                  given->operands[0]);
    system->saved = describe_saved(self, given->operands[0], &report);
    system->type = system->matrix_type = factors->type;
    system->equations = system->unknowns = report.n;
    if (!given->matrix)
        return;
    system->a = open_matrix_file(self, given->matrix);
    if (a->axes > 2 || stria_array_rows(a) != report.n || stria_array_cols(a) != report.n)
        refuse_shape(self, &system->a, "but the matrix of %s is %s", system->saved.name,
                     format_shape(factors).text);
}

void open_matrix(run *self, system_files *system)
{
    const arguments *given = &self->given;

    if (stria_is_factor_file(given->operands[0])) {
        open_saved(self, system);
        return;
    }
    system->a = open_matrix_file(self, given->operands[0]);
    system->type = system->matrix_type = system->a.array.type;
    system->equations = system->unknowns = stria_array_rows(&system->a.array);
    if (given->matrix)
        bad_usage(self, "--matrix goes with saved factors, and %s is a matrix itself",
                  system->a.name);
    if (system->a.array.axes > (system->takes_batch ? 3 : 2))
        refuse_shape(self, &system->a,
                     system->takes_batch ? "not a matrix or a batch of matrices" : "not a matrix");
}

/* What A showed helps with B: how it writes numbers, and the number of rows. */
static stria_read_options options_for_b(const run *self, const matrix_file *file, int64_t height)
{
    const stria_array *a = &file->array;
    stria_read_options options = self->given.reading;

    options.partner = file->reader;
    options.rhs_rows = height;
    if (a->format == STRIA_FORMAT_RAW) {
        options.raw_axes = 2;
        options.raw_shape[0] = height;
        options.raw_shape[1] = 0;
    }
    return options;
}

static void choose_types(run *self, system_files *system)
{
    const stria_promotion types = stria_promote(system->matrix_type, system->b.array.type);

    system->type = system->saved.name ? types.answer_from_factors : types.answer;
    if (!system->saved.name)
        system->matrix_type = types.matrix;
    if (system->type != types.answer)
        note(self, "%s: rounded to single precision, which the factors in %s have", system->b.name,
             system->saved.name);
}

void open_any_rhs(run *self, system_files *system)
{
    const int64_t height = system->equations;
    const stria_array *a = &subject_of(system)->array;
    const stria_array *b = &system->b.array;
    const stria_read_options options = options_for_b(self, &system->a, height);

    require(self, try_matrix_file(self, self->given.operands[1], &options, &system->b));
    if (b->axes > 2 || (stria_array_rows(b) != height && !is_row_vector(b, height))) {
        check_text(self, &system->a);
        refuse_shape(self, &system->b, "but %s is %s: the right-hand side needs %" PRId64 " rows",
                     subject_of(system)->name, format_shape(a).text, height);
    }
    if (is_row_vector(b, height))
        note(self, "%s: took its one row as the right-hand side", system->b.name);
    choose_types(self, system);
    system->answer = (stria_array){.axes = b->axes, .shape = {b->shape[0], b->shape[1]}};
}

void check_square(run *self, const matrix_file *a, const char *advice)
{
    const int64_t spare_cols = stria_array_cols(&a->array) - stria_array_rows(&a->array);
    const bool is_text = a->array.format == STRIA_FORMAT_TEXT;

    if (a->array.axes > 2)
        refuse_shape(self, a, "not a matrix");
    if (spare_cols != 0)
        refuse_shape(
            self, a, "not square%s%s%s",
            is_text && spare_cols == -1 ? "; if its first row is a header, give --header yes" : "",
            is_text && spare_cols == 1 ? "; if its first column is labels, give --labels yes" : "",
            advice);
}

void open_rhs(run *self, system_files *system)
{
    const matrix_file *a = subject_of(system);

    check_square(self, a,
                 stria_array_cols(&a->array) == system->equations + 1
                     ? "; if its last column is b, give it alone with --augmented" FIT_ADVICE
                     : FIT_ADVICE);
    open_any_rhs(self, system);
}

void check_device(run *self)
{
    if (self->given.options.device == STRIA_DEVICE_GPU && !stria_gpu_name(self->context))
        fail_run(self, STRIA_DEVICE_ERROR, "--device gpu: %s", stria_message(self->context));
}

void check_answer_and_device(run *self, system_files *system)
{
    const arguments *given = &self->given;
    stria_array *answer = &system->answer;

    answer->size = sizeof *answer;
    answer->type = system->type;
    if (given->output && (answer->axes < 3 || !is_standard_output(given->output)))
        require(self, stria_check_output(self->context, given->output, answer));
    if (!given->output && !given->json && !given->dry_run && isatty(STDOUT_FILENO) &&
        stria_array_rows(answer) * stria_array_cols(answer) > MOST_PRINTED)
        bad_usage(self,
                  "the answer is %s, too large for a terminal: give -o FILE, or -o - to print "
                  "it anyway",
                  format_shape(answer).text);
    check_device(self);
}
