/* stria factor */
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/system.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    char folder[PATH_MAX];
    struct stat facts;

    if (!path)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "factor needs a file for the factors: give -o F.lu");
    if (is_standard_output(path) || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "%s: factors can be saved only in a regular file", path);
    (void)snprintf(folder, sizeof folder, "%s", path);
    if (access(dirname(folder), W_OK | X_OK) != 0)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "%s: cannot create: %s", path,
                          strerror(errno));
    return check_not_an_input(self, path);
}

static bool is_unfinished(const char *path)
{
    char partial[PATH_MAX];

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

static void summarize(run *self, const job_plan *job, double seconds)
{
    const stria_report *report = &self->report;

    printf("Factored %s (%s) on the %s in %.3g s\n", job->a->name,
           shape_in_words(&job->a->array).text, device_in_words(self, report->device), seconds);
    print_report(stdout, report);
    printf("Wrote %s\n", job->factor_path);
}

static stria_status save_factors(run *self, const job_plan *job)
{
    const arguments *given = &self->given;
    stria_source source = {.size = sizeof source};

    if (given->resume && !is_unfinished(job->factor_path))
        note(self, "there is no %s" UNFINISHED_SUFFIX " to resume: starting from the beginning",
             job->factor_path);
    set_progress_scale(stria_array_rows(&job->a->array), job->type);

    stria_status status = stria_reader_source(job->a->reader, job->type, &source);
    if (status != STRIA_OK)
        return status;

    const double start = seconds_now();
    status = stria_factorize_source(self->context, &source, job->factor_path,
                                    given->resume ? STRIA_RESUME : 0, NULL, &self->report);

    const double seconds = seconds_now() - start;
    json_string(&self->fields, "type", type_in_words(job->type));
    json_number(&self->fields, "seconds", seconds);
    if (status != STRIA_OK && status != STRIA_ILL_CONDITIONED)
        return status;
    json_string(&self->fields, "output", given->output);
    clear_progress_bar();
    if (!given->json && !given->quiet)
        summarize(self, job, seconds);
    return status;
}

static stria_status factor(run *self)
{
    const arguments *given = &self->given;
    operand a = {0};
    char target[PATH_MAX];
    job_plan job = {.subject = &a, .a = &a, .factor_path = follow_link(given->output, target)};
    stria_status status = check_factor_path(self, job.factor_path);

    if (status == STRIA_OK)
        status = open_operand(self, given->operands[0], &given->reading, &a);
    if (status == STRIA_OK &&
        (a.array.axes > 2 || stria_array_rows(&a.array) != stria_array_cols(&a.array)))
        status = refuse_shape(self, &a, a.array.axes > 2 ? "not a matrix" : "not square");
    job.type = a.array.type;
    if (status == STRIA_OK)
        status = check_device(self);
    if (status == STRIA_OK)
        status = plan_job(self, &job);
    if (status == STRIA_OK && !given->dry_run)
        status = save_factors(self, &job);
    if (status == STRIA_CANCELLED)
        say_how_to_resume(self, job.factor_path);
    close_operand(&a);
    return status;
}

const command factor_command = {
    .name = "factor",
    .usage = "A -o F.lu",
    .summary = "save the factors of A, for solve and inverse to use",
    .details = "A passes through memory in slabs, so it need not fit. The work goes into\n"
               "F.lu" UNFINISHED_SUFFIX ", from which --resume continues after any stop.\n",
    .flag_groups = FLAGS_FACTOR | FLAGS_SOLVER | FLAGS_MEMORY | FLAGS_PLAN | FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .has_report = true,
    .perform = factor,
};
