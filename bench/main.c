/* stria-bench: the command line. */
#include "bench.h"

#include <cblas.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_NO_DEVICE = 3, LARGEST_SETTING = 1 << 24 };

static const char usage[] =
    "usage: stria-bench [CASE|PREFIX]... [options]\n"
    "\n"
    "Times Stria against cuSOLVER or LAPACKE on the same random input, and checks each answer.\n"
    "A case is FAMILY/{cpu,gpu}/{s,d,c,z}/N. A prefix stands for the listed cases that start\n"
    "with it; with neither, all of those run. A case of grid or network may end in /s or /d,\n"
    "and in /N for its cells along each axis.\n"
    "\n"
    "  --list            print the cases, and run none\n"
    "  --json            one JSON object for each case, not a table\n"
    "  --profile         say where the time goes\n"
    "  --no-baseline     time Stria alone\n"
    "  --ceiling         for an LU on the GPU, time as many operations in cuBLAS's product\n"
    "  --repeats R       timed runs for each side; the median counts\n"
    "  --cpu-time        for a busy machine: run CPU cases on one thread, and count CPU time\n"
    "  --pad P           make the leading dimension N + P\n"
    "  --stripe-width W  columns eliminated per step\n"
    "  --portable        only the GPU kernels that every supported GPU has\n";

typedef struct program {
    settings settings;
    bool list;
    stria_context *context;
    int status;
} program;

static bool parse_count(const char *text, int64_t *value)
{
    char *end = NULL;

    *value = strtoll(text, &end, 10);
    if (end != text && !*end && *value >= 0 && *value <= LARGEST_SETTING)
        return true;
    (void)fprintf(stderr, "stria-bench: '%s' is not a count from 0 to %d\n", text, LARGEST_SETTING);
    return false;
}

static bool apply_option(program *p, int letter)
{
    settings *s = &p->settings;

    switch (letter) {
    case 'l':
        return p->list = true;
    case 'j':
        return s->json = true;
    case 'f':
        return s->profile = true;
    case 'n':
        return s->no_baseline = true;
    case 'c':
        return s->ceiling = true;
    case 't':
        use_cpu_time();
        return s->cpu_time = true;
    case 'k':
        s->options.portable_kernels = 1;
        return true;
    case 'r':
        return parse_count(optarg, &s->repeats);
    case 'p':
        return parse_count(optarg, &s->padding);
    case 'w':
        return parse_count(optarg, &s->options.stripe_width);
    case 'h':
        (void)fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        (void)fputs(usage, stderr);
        return false;
    }
}

static bool parse_options(program *p, int argc, char **argv)
{
    static const struct option options[] = {
        {"list", no_argument, NULL, 'l'},      {"json", no_argument, NULL, 'j'},
        {"profile", no_argument, NULL, 'f'},   {"no-baseline", no_argument, NULL, 'n'},
        {"portable", no_argument, NULL, 'k'},  {"repeats", required_argument, NULL, 'r'},
        {"pad", required_argument, NULL, 'p'}, {"stripe-width", required_argument, NULL, 'w'},
        {"ceiling", no_argument, NULL, 'c'},   {"cpu-time", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},      {0}};
    int letter = 0;

    while ((letter = getopt_long(argc, argv, "h", options, NULL)) != -1)
        if (!apply_option(p, letter))
            return false;
    return true;
}

/* NULL, with the context's message set, if the device cannot be timed. */
static const machine *machine_for(const program *p, stria_device device)
{
    stria_context *context = p->context;

    if (device == STRIA_DEVICE_CPU)
        return &cpu_machine;
    if (p->settings.cpu_time) {
        stria_fail(context, STRIA_UNSUPPORTED, "--cpu-time cannot time a GPU");
        return NULL;
    }
#ifdef STRIA_BENCH_GPU
    return stria_gpu_name(context) ? &gpu_machine : NULL;
#else
    stria_fail(context, STRIA_UNSUPPORTED, "no GPU: this was built without CUDA");
    return NULL;
#endif
}

/* OpenBLAS's threads spin for a tenth of a second after a call, on cores that the next case needs.
 */
static void let_threads_fall_asleep(void)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
}

/* A case that was named in full must run. One that a prefix stands for may be skipped. */
static void run_case(program *p, bench_case c, bool required)
{
    result r = {.ours = {.seconds = NAN, .error = NAN}};

    if (p->list) {
        puts(c.name);
        return;
    }
    c.settings = &p->settings;
    c.context = p->context;
    c.machine = machine_for(p, c.device);
    if (!c.machine) {
        (void)fprintf(stderr, "%s is skipped: %s\n", c.name, stria_message(p->context));
        p->status = required ? EXIT_NO_DEVICE : p->status;
        return;
    }

    if (c.device == STRIA_DEVICE_CPU)
        let_threads_fall_asleep();

    const int threads = openblas_get_num_threads();
    const bool on_one_thread = c.family->on_one_thread || p->settings.cpu_time;
    if (on_one_thread)
        openblas_set_num_threads(1); /* which Stria's own threads follow */
    c.family->run(&c, &r);
    if (on_one_thread)
        openblas_set_num_threads(threads);
    print_result(&c, &r);
    if (!r.ours.correct)
        p->status = EXIT_WRONG;
}

/* Counts the cases that `text` stands for, and runs them unless `p` is NULL. */
static int visit_cases(program *p, const char *text)
{
    bench_case c = {0};
    int count = 0;

    if (parse_case(text, &c)) {
        if (p)
            run_case(p, c, true);
        return 1;
    }
    for (const family *const *f = families; *f; f++)
        for (const char *const *name = (*f)->samples; *name; name++) {
            if (strncmp(*name, text, strlen(text)) != 0 || !parse_case(*name, &c))
                continue;
            count++;
            if (p)
                run_case(p, c, false);
        }
    return count;
}

int main(int argc, char **argv)
{
    program p = {.settings.options.size = sizeof(stria_options)};

    if (!parse_options(&p, argc, argv))
        return EXIT_USAGE;
    for (int i = optind; i < argc; i++)
        if (!visit_cases(NULL, argv[i])) {
            (void)fprintf(stderr, "stria-bench: '%s' is no case or prefix: see --list\n", argv[i]);
            return EXIT_USAGE;
        }

    p.context = stria_create();
    if (!p.context)
        return EXIT_NO_DEVICE;
    if (optind == argc)
        visit_cases(&p, "");
    for (int i = optind; i < argc; i++)
        visit_cases(&p, argv[i]);
    stria_destroy(p.context);
    return p.status;
}
