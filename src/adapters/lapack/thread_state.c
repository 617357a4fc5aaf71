#include "adapters/lapack/thread_state.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Written once, before the first call goes on. */
static struct {
    pthread_key_t key;
    bool has_key;
    bool verbose;
    bool has_wide_lapack;
    stria_options options;
} settings = {.options.size = sizeof(stria_options)};

static void ignore_setting(const char *name, const char *text, const char *expected)
{
    (void)fprintf(stderr, "stria: ignoring %s=%s: expected %s\n", name, text, expected);
}

static int64_t read_count(const char *name)
{
    const char *text = getenv(name);
    char *end = NULL;

    if (!text || !*text)
        return 0;
    errno = 0;

    const int64_t count = strtoll(text, &end, 10);
    if (!*end && !errno && count >= 0)
        return count;
    ignore_setting(name, text, "a whole number");
    return 0;
}

static stria_device read_device(const char *name)
{
    const char *text = getenv(name);

    if (!text || !*text || strcmp(text, "auto") == 0)
        return STRIA_DEVICE_AUTO;
    if (strcmp(text, "cpu") == 0)
        return STRIA_DEVICE_CPU;
    if (strcmp(text, "gpu") == 0)
        return STRIA_DEVICE_GPU;
    ignore_setting(name, text, "auto, cpu or gpu");
    return STRIA_DEVICE_AUTO;
}

static void free_state(void *state)
{
    thread_state *s = state;

    stria_destroy(s->context);
    free(s->integers);
    free(s);
}

/* CUDA does not survive fork(): the child may not even free what the parent had on the GPU. Its new
 * context finds no usable GPU, if the parent had started CUDA, and stays on the CPU. */
static void abandon_state(void)
{
    (void)pthread_setspecific(settings.key, NULL);
}

static any_routine *next_routine(const char *name)
{
    const void *address = dlsym(RTLD_NEXT, name);
    any_routine *routine = NULL;

    memcpy((void *)&routine, (const void *)&address, sizeof routine);
    return routine;
}

/* ILAVER stores the version, and with 32-bit integers leaves the other half of each as it was. */
static bool has_wide_lapack(void)
{
    any_routine *ilaver = next_routine("ilaver_");
    int64_t version[3] = {-1, -1, -1};

    if (ilaver)
        ilaver(&version[0], &version[1], &version[2]);
    if (version[0] < 0)
        return false;
    (void)fprintf(
        stderr, "stria: this program's LAPACK has 64-bit integers, so it keeps its own routines\n");
    return true;
}

static void read_settings(void)
{
    settings.has_wide_lapack = has_wide_lapack();
    settings.verbose = read_count("STRIA_VERBOSE") != 0;
    settings.options.stripe_width = read_count("STRIA_STRIPE_WIDTH");
    settings.options.device = read_device("STRIA_DEVICE");
    settings.has_key = pthread_key_create(&settings.key, free_state) == 0 &&
                       pthread_atfork(NULL, NULL, abandon_state) == 0;
}

static void need_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_settings);
}

thread_state *state_of_thread(void)
{
    need_settings();
    if (!settings.has_key)
        return NULL;

    thread_state *s = pthread_getspecific(settings.key);
    if (s)
        return s;
    s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->context = stria_create();
    s->options = settings.options;
    if (stria_set_options(s->context, &s->options) != STRIA_OK ||
        pthread_setspecific(settings.key, s) != 0) {
        free_state(s);
        return NULL;
    }
    return s;
}

int64_t *thread_integers(thread_state *s, int64_t count)
{
    if (count > s->capacity) {
        free(s->integers);
        s->integers = malloc((size_t)count * sizeof *s->integers);
        s->capacity = s->integers ? count : 0;
    }
    if (!s->integers)
        stria_fail(s->context, STRIA_OUT_OF_MEMORY, "out of host memory for the pivots");
    return s->integers;
}

any_routine *routine_of_wide_lapack(const char *name)
{
    need_settings();
    return settings.has_wide_lapack ? next_routine(name) : NULL;
}

bool is_verbose(void)
{
    need_settings();
    return settings.verbose;
}
