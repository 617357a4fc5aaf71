#include "adapters/lapack/thread_state.h"

#include "backend/cpu/simd.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const unblocked_routines VARIANT_NAMES(unblocked);

/* Written once, before the first call goes on. */
static settings chosen = {.options.size = sizeof(stria_options)};
static pthread_key_t key;
static bool has_key;
static atomic_bool is_read;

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
    (void)pthread_setspecific(key, NULL);
}

any_routine *next_routine(const char *name)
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
    static const unblocked_routines *const unblocked[][SCALAR_TYPES] = VARIANTS(unblocked);

    chosen.has_wide_lapack = has_wide_lapack();
    chosen.verbose = read_count("STRIA_VERBOSE") != 0;
    chosen.options.stripe_width = read_count("STRIA_STRIPE_WIDTH");
    chosen.options.device = read_device("STRIA_DEVICE");
    if (chosen.options.device != STRIA_DEVICE_GPU && !chosen.options.stripe_width)
        chosen.unblocked = unblocked[simd_choose_level()];
    has_key =
        pthread_key_create(&key, free_state) == 0 && pthread_atfork(NULL, NULL, abandon_state) == 0;
    is_read = true;
}

const settings *process_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!is_read)
        (void)pthread_once(&once, read_settings);
    return &chosen;
}

thread_state *state_of_thread(void)
{
    const stria_options options = process_settings()->options;

    if (!has_key)
        return NULL;

    thread_state *s = pthread_getspecific(key);
    if (s)
        return s;
    s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->context = stria_create();
    s->options = options;
    if (stria_set_options(s->context, &s->options) != STRIA_OK ||
        pthread_setspecific(key, s) != 0) {
        free_state(s);
        return NULL;
    }
    return s;
}

int64_t *thread_integers(int64_t count)
{
    thread_state *s = state_of_thread();

    if (!s)
        return NULL;
    if (count > s->capacity) {
        free(s->integers);
        s->integers = malloc((size_t)count * sizeof *s->integers);
        s->capacity = s->integers ? count : 0;
    }
    if (!s->integers)
        stria_fail(s->context, STRIA_OUT_OF_MEMORY, "out of host memory for the pivots");
    return s->integers;
}
