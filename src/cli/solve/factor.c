/* stria factor */
#include "cli/progress.h"
#include "cli/solve/plan.h"
#include "cli/solve/report.h"
#include "cli/solve/system.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What stria_factorize_source() adds to the name of a factor file until it is whole. */
#define UNFINISHED_SUFFIX ".partial"

/* The library saves behind a symbolic link, with the unfinished file beside the target. */
static const char *follow_link(const char *path, char target[PATH_MAX])
{
    struct stat facts;

    if (!path || is_standard_output(path) || lstat(path, &facts) != 0 || !S_ISLNK(facts.st_mode))
        return path;
    return realpath(path, target) ? target : path;
}

static stria_status check_factor_path(run *self, const char *path)
{
    char partial[PATH_MAX + sizeof UNFINISHED_SUFFIX];

    if (!path)
        return bad_usage(self, "factor needs a file for the factors: give -o F.lu");
    (void)snprintf(partial, sizeof partial, "%s" UNFINISHED_SUFFIX, path);
    return check_regular_output(self, path) ? STRIA_BAD_ARGUMENT
                                            : check_not_an_input(self, partial);
}

static bool is_unfinished(const char *path)
{
    char partial[PATH_MAX + sizeof UNFINISHED_SUFFIX];

    (void)snprintf(partial, sizeof partial, "%s" UNFINISHED_SUFFIX, path);
    return access(partial, F_OK) == 0;
}

static void say_how_to_resume(run *self, const char *path)
{
    if (is_unfinished(path))
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "the finished slabs are in %s" UNFINISHED_SUFFIX
                       "; to go on, run the same command with --resume",
                       path);
    else
        (void)snprintf(self->interruption, sizeof self->interruption,
                       "no slab was finished, so --resume would start from the beginning");
}

static stria_status save_factors(run *self, const matrix_file *a, const char *path)
{
    const arguments *given = &self->given;
    stria_source source = {.size = sizeof source};

    if (given->resume && !is_unfinished(path))
        note(self, "there is no %s" UNFINISHED_SUFFIX " to resume: starting from the beginning",
             path);
    set_progress_scale(stria_array_rows(&a->array), a->array.type);

    stria_status status = stria_reader_source(a->reader, a->array.type, &source);
    if (status != STRIA_OK)
        return status;

    const double start = seconds_now();
    status = stria_factorize_source(self->context, &source, path, given->resume ? STRIA_RESUME : 0,
                                    NULL, &self->report);

    const double seconds = seconds_now() - start;
    add_text(self->fields, "type", type_name(a->array.type));
    add_number(self->fields, "seconds", seconds);
    if (status != STRIA_OK && status != STRIA_ILL_CONDITIONED)
        return status;
    add_text(self->fields, "output", given->output);
    if (!wants_summary(self))
        return status;
    printf("Factored %s (%s) on the %s in %.3g s\n", a->name, format_shape(&a->array).text,
           device_description(self, self->report.device), seconds);
    print_report(stdout, &self->report);
    printf("Wrote %s\n", path);
    return status;
}

static stria_status factor(run *self)
{
    const arguments *given = &self->given;
    matrix_file a = {0};
    char target[PATH_MAX];
    const char *path = follow_link(given->output, target);
    stria_plan plan;
    stria_status status = check_factor_path(self, path);

    if (status == STRIA_OK)
        status = open_matrix_file(self, given->operands[0], &given->reading, &a);
    if (status == STRIA_OK &&
        (a.array.axes > 2 || stria_array_rows(&a.array) != stria_array_cols(&a.array)))
        status = refuse_shape(self, &a, a.array.axes > 2 ? "not a matrix" : "not square");
    if (status == STRIA_OK)
        status = check_device(self);
    if (status == STRIA_OK)
        status =
            plan_job(self, &a, &a, (stria_job){.type = a.array.type, .factor_path = path}, &plan);
    if (status == STRIA_OK && !given->dry_run)
        status = save_factors(self, &a, path);
    if (status == STRIA_CANCELLED)
        say_how_to_resume(self, path);
    close_matrix_file(&a);
    return status;
}

const subcommand factor_command = {
    .name = "factor",
    .usage = "A -o F.lu",
    .summary = "save the factors of A, for solve and inverse to use",
    .details = "A passes through memory in slabs, so it need not fit. The work goes into\n"
               "F.lu" UNFINISHED_SUFFIX ", from which --resume continues after any stop.\n",
    .flag_groups =
        FLAGS_FACTOR | FLAGS_SOLVER | FLAGS_SQUARE | FLAGS_MEMORY | FLAGS_PLAN | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .has_report = true,
    .perform = factor,
};
