/* stria factor */
#include "cli/progress.h"
#include "cli/solve/system.h"

#include <unistd.h>

static void say_how_to_resume(run *self, const char *partial)
{
    if (access(partial, F_OK) == 0)
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "the finished slabs are in %s; to go on, run the same command with --resume",
                       partial);
    else
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "no slab was finished, so --resume would start from the beginning");
}

static void save_factors(run *self, const matrix_file *a, const char *path, const char *partial)
{
    const arguments *given = &self->given;
    stria_source source = {.size = sizeof source};

    if (given->resume && access(partial, F_OK) != 0)
        note(self, "there is no %s to resume: starting from the beginning", partial);
    set_progress_scale(stria_array_rows(&a->array), a->array.type);
    require(self, stria_reader_source(a->reader, a->array.type, &source));

    const double start = seconds_now();
    set_outcome(self,
                stria_factorize_source(self->context, &source, path,
                                       given->resume ? STRIA_RESUME : 0, NULL, &self->report));

    const double seconds = seconds_now() - start;
    say_how_to_resume(self, partial);
    add_text(self->fields, "type", type_name(a->array.type));
    add_number(self->fields, "seconds", seconds);
    if (self->status != STRIA_OK && self->status != STRIA_ILL_CONDITIONED)
        return;
    add_text(self->fields, "output", given->output);
    say(self, "Factored %s (%s) on the %s in %.3g s\n", a->name, format_shape(&a->array).text,
        device_description(self), seconds);
    say_report(self);
    say_written(self, path);
}

static void factor(run *self)
{
    char target[PATH_MAX];
    char partial[PATH_MAX + sizeof PARTIAL_SUFFIX];
    const char *path = self->given.output;

    if (!path)
        bad_usage(self, "factor needs a file for the factors: give -o F.lu");
    if (!is_standard_output(path))
        path = behind_link(path, target);
    (void)snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX, path);
    check_regular_output(self, path);
    add_output(self, (output_path){"resume", partial, false});
    say_how_to_resume(self, partial);

    const matrix_file a = open_matrix_file(self, self->given.operands[0]);
    check_square(self, &a, "");
    check_device(self);
    plan_job(self, &(system_files){a, .equations = a.array.shape[0], .unknowns = a.array.shape[0]},
             (stria_job){.type = a.array.type, .factor_path = path});
    if (!self->given.dry_run)
        save_factors(self, &a, path, partial);
}

const subcommand factor_command = {
    .name = "factor",
    .usage = "A -o F.lu",
    .summary = "save the factors of A, for solve and inverse to use",
    .details = "A passes through memory in slabs, so it need not fit. The work goes into\n"
               "F.lu" PARTIAL_SUFFIX ", from which --resume continues after any stop.\n",
    .flag_groups =
        FLAGS_FACTOR | FLAGS_SOLVER | FLAGS_SQUARE | FLAGS_MEMORY | FLAGS_PLAN | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .add_report = add_report_fields,
    .perform = factor,
};
