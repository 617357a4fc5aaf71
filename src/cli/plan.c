#include "cli/plan.h"

#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static stria_status set_memory(run *self, stria_options options, int64_t bytes)
{
    options.memory = bytes > 0 ? bytes : 1;
    return stria_set_options(self->context, &options);
}

stria_status pass_budget(run *self, int64_t bytes)
{
    const stria_options *options = &self->given.options;

    return options->memory ? set_memory(self, *options, bytes)
                           : stria_set_options(self->context, options);
}

static stria_source shape_of_job(const job_plan *job)
{
    return (stria_source){.size = sizeof(stria_source),
                          .type = job->type,
                          .n = stria_array_rows(&job->subject->array)};
}

static stria_status ask_solver(run *self, stria_options options, job_plan *job, stria_source a)
{
    const stria_status status = set_memory(self, options, job->room);

    job->whole = (stria_plan){.size = sizeof job->whole};
    if (status != STRIA_OK)
        return status;
    return stria_plan_job(self->context, &a, job->sides, job->factor_path, &job->whole);
}

/* A is loaded only if that does not push its factors out to disk. */
static bool plan_loaded(run *self, job_plan *job)
{
    static _Alignas(16) char never_read[16];
    stria_source a = shape_of_job(job);
    job_plan loaded = *job;
    const int64_t bytes = a.n * a.n * (int64_t)stria_type_size(a.type);

    a.matrix = stria_view(never_read, a.type, a.n, a.n, 1, a.n > 0 ? a.n : 1);
    loaded.held += bytes;
    loaded.room -= bytes;
    loaded.loads_a = loaded.room > 0 &&
                     ask_solver(self, self->given.options, &loaded, a) == STRIA_OK &&
                     loaded.whole.tier != STRIA_TIER_DISK;
    if (!loaded.loads_a)
        return false;
    if (self->given.dry_run) { /* a smaller budget would stream A, and not hold it */
        ask_solver(self, self->given.options, job, shape_of_job(job));
        if (job->whole.least_memory - bytes < loaded.whole.least_memory)
            loaded.whole.least_memory = job->whole.least_memory - bytes;
    }
    *job = loaded;
    return true;
}

/* Solving from saved factors takes no more than the tightest whole solve does. */
static int64_t least_to_substitute(run *self, job_plan job)
{
    stria_options options = self->given.options;

    options.device = options.device == STRIA_DEVICE_GPU ? STRIA_DEVICE_GPU : STRIA_DEVICE_CPU;
    options.stripe_width = 0;
    options.scratch = NULL;
    job.room = 1;
    ask_solver(self, options, &job, shape_of_job(&job));
    return job.whole.least_memory;
}

/* Half of what is to spare goes to wider panels, and half to more right-hand sides at once. */
static stria_status plan_saved(run *self, job_plan *job)
{
    const bool on_gpu = self->given.options.device == STRIA_DEVICE_GPU;
    const int64_t bytes = bytes_of(&job->subject->array, job->type);
    const int64_t least = least_to_substitute(self, *job);
    job_plan without_sides = *job;

    without_sides.sides = 0;
    job->room_to_open = least_to_substitute(self, without_sides) + (job->room - least) / 2;
    job->whole = (stria_plan){.size = sizeof job->whole,
                              .device = on_gpu ? STRIA_DEVICE_GPU : STRIA_DEVICE_CPU,
                              .tier = STRIA_TIER_DISK,
                              .matrix_streamed = job->a->reader != NULL,
                              .memory = least,
                              .least_memory = least};
    job->whole.traffic.read = job->a->reader ? 3 * bytes : bytes; /* A: to know it, and check X */
    job->whole.traffic.to_gpu = on_gpu ? job->whole.traffic.read : 0;
    return least <= job->room ? STRIA_OK : STRIA_OUT_OF_MEMORY;
}

static bool is_on(dev_t device, const char *folder)
{
    struct stat facts;

    return stat(folder, &facts) == 0 && facts.st_dev == device;
}

/* What the factors will add to one file system. An unfinished file has its room already. */
static double factor_bytes_on(dev_t device, const run *self, const job_plan *job)
{
    const char *const *folders = self->given.scratch;
    const double bytes = (double)(job->whole.disk - job->staged);
    char path[PATH_MAX];
    struct stat partial;
    int count = 0;
    int here = 0;

    if (job->factor_path) {
        (void)snprintf(path, sizeof path, "%s" UNFINISHED_SUFFIX, job->factor_path);

        const double taken = stat(path, &partial) == 0 ? 512 * (double)partial.st_blocks : 0;
        return is_on(device, dirname(path)) ? fmax(bytes - taken, 0) : 0;
    }
    for (; folders[count]; count++)
        here += is_on(device, folders[count]);
    return count ? bytes * here / count : bytes;
}

/* The solver checks the room for the factors, but does not know of the copy of A beside them. */
static stria_status check_staging_room(run *self, const job_plan *job)
{
    struct stat file;
    struct statvfs disk;
    int descriptor = -1;
    const stria_status status = stria_open_scratch(self->context, &descriptor);

    if (status != STRIA_OK)
        return status;

    const bool is_known = fstat(descriptor, &file) == 0 && fstatvfs(descriptor, &disk) == 0;
    close(descriptor);
    if (!is_known)
        return STRIA_OK;

    const double needed = (double)job->staged + factor_bytes_on(file.st_dev, self, job);
    const double unused = (double)disk.f_bavail * (double)disk.f_frsize;
    if (needed <= unused)
        return STRIA_OK;
    return stria_fail(self->context, STRIA_IO_ERROR,
                      "out of disk space in the scratch folder: %s needed with the staged matrix, "
                      "%s free; see --scratch",
                      size_in_words(needed).text, size_in_words(unused).text);
}

/* Staging is over before the solver starts, so the two take turns with the memory. */
static stria_status add_staging(run *self, job_plan *job)
{
    stria_plan *whole = &job->whole;
    int64_t memory = 0;

    if (job->loads_a || !job->a->reader)
        return STRIA_OK;
    set_memory(self, self->given.options, job->room);

    const stria_status status =
        stria_reader_plan_source(job->a->reader, job->type, &memory, &job->staged);
    whole->memory = memory > whole->memory ? memory : whole->memory;
    whole->disk += job->staged;
    whole->traffic.written += job->staged;
    return status;
}

static stria_status refuse_for_memory(run *self, const job_plan *job, int64_t available)
{
    return stria_fail(
        self->context, STRIA_OUT_OF_MEMORY,
        "%s is %s: this job needs at least --memory %s, and %s %s", job->subject->name,
        shape_in_words(&job->subject->array).text, budget_in_words(job->whole.least_memory).text,
        available == self->given.options.memory ? "--memory allows" : "what is free is",
        size_in_words((double)available).text);
}

static stria_status find_plan(run *self, job_plan *job)
{
    char message[1024];
    stria_status status = STRIA_OK;

    if (job->subject != job->a)
        status = plan_saved(self, job);
    else if (job->factor_path || !plan_loaded(self, job))
        status = ask_solver(self, self->given.options, job, shape_of_job(job));
    (void)snprintf(message, sizeof message, "%s", stria_message(self->context));

    stria_status staging = add_staging(self, job);
    if (staging != STRIA_OK)
        return staging;
    if (job->staged > 0 && status != STRIA_OUT_OF_MEMORY)
        staging = check_staging_room(self, job);
    if (status == STRIA_OK && staging == STRIA_OK)
        return STRIA_OK;
    return stria_fail(self->context, staging == STRIA_OK ? status : staging, "%s is %s: %s",
                      job->subject->name, shape_in_words(&job->subject->array).text,
                      staging == STRIA_OK ? message : stria_message(self->context));
}

stria_status plan_job(run *self, job_plan *job)
{
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);
    const int64_t margin = available == self->given.options.memory ? 0 : available / 16;

    self->report.n = stria_array_rows(&job->subject->array);
    job->room = available - margin - job->held;

    stria_status status = find_plan(self, job);
    const bool is_short = job->whole.least_memory > job->room;
    job->whole.memory += job->held;
    job->whole.least_memory += job->held;
    if (status == STRIA_OUT_OF_MEMORY && is_short)
        refuse_for_memory(self, job, available - margin);
    if (self->given.dry_run)
        tell_plan(self, job, status != STRIA_OUT_OF_MEMORY);
    return status == STRIA_OK ? pass_budget(self, job->room) : status;
}
