#include "adapters/lapack/call.h"

#include "adapters/lapack/element.h"
#include "stria/lu.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The program's own, if it has one. It may print, stop, or return. */
void xerbla_(const char *routine, const int *position, size_t routine_length);

static char letter(stria_type type)
{
    return "sdcz"[type - STRIA_FLOAT];
}

int log_call(const call *c, int info, const char *format, ...)
{
    char sizes[128];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(sizes, sizeof sizes, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "stria: %c%s %s info=%d %.3f ms\n", letter(c->type), c->routine, sizes,
                  info, 1e3 * (seconds_now() - c->started));
    return info;
}

int refuse_argument(const call *c, int position)
{
    char name[16];

    (void)snprintf(name, sizeof name, "%c%-5s", letter(c->type), c->routine);
    for (char *character = name; *character; character++)
        *character = (char)toupper(*character);
    xerbla_(name, &position, strlen(name));
    return -position;
}

static const char *cause(void)
{
    const thread_state *s = state_of_thread();

    return s ? stria_message(s->context) : "out of host memory";
}

int fail_loudly(const call *c, stria_matrix result)
{
    (void)fprintf(stderr, "stria: %c%s failed, and its result is NaN: %s\n", letter(c->type),
                  c->routine, cause());
    fill_with_nan(result);
    return INFO_FAILED;
}

static void use_device(thread_state *s, stria_device device)
{
    stria_options options = s->options;

    options.device = device;
    (void)stria_set_options(s->context, &options);
}

/* Lack of memory leaves the arguments as they were; a fault of the device may not. A GPU that has
 * failed once is not tried again, unless the user insists on it. */
static bool turn_to_cpu(const call *c, thread_state *s, stria_status status)
{
    const bool broken = status == STRIA_DEVICE_ERROR;

    if (s->options.device != STRIA_DEVICE_AUTO || (!broken && status != STRIA_OUT_OF_MEMORY))
        return false;
    if (broken) {
        s->options.device = STRIA_DEVICE_CPU;
        if (!stria_in_place_can_repeat(s->context))
            return false;
    }
    if (broken || c->verbose)
        (void)fprintf(stderr, "stria: %c%s turns to the CPU: %s\n", letter(c->type), c->routine,
                      cause());
    stria_trim(s->context);
    use_device(s, STRIA_DEVICE_CPU);
    return true;
}

/* Ends what turn_to_cpu() began. A call on managed memory may have left its work queued. */
static bool is_done(const call *c, thread_state *s, stria_status status, bool turned)
{
    if (status == STRIA_OK)
        status = stria_in_place_wait(s->context);
    if (c->verbose && stria_in_place_fallback(s->context)[0])
        (void)fprintf(stderr, "stria: %c%s %s\n", letter(c->type), c->routine,
                      stria_in_place_fallback(s->context));
    if (turned || status == STRIA_DEVICE_ERROR)
        use_device(s, s->options.device);
    return status == STRIA_OK || status == STRIA_SINGULAR || status == STRIA_NOT_DEFINITE;
}

/* The body of each of the functions below. */
#define CALL_LIBRARY(function, ...)                                                                \
    thread_state *s = state_of_thread();                                                           \
    if (!s)                                                                                        \
        return false;                                                                              \
    const stria_status status = function(s->context, __VA_ARGS__);                                 \
    return turn_to_cpu(c, s, status) ? is_done(c, s, function(s->context, __VA_ARGS__), true)      \
                                     : is_done(c, s, status, false)

bool call_factor(const call *c, stria_matrix a, int64_t *pivots, int64_t *zero_pivot)
{
    CALL_LIBRARY(stria_lu_factor, a, pivots, zero_pivot);
}

bool call_solve(const call *c, stria_operation operation, stria_matrix lu, const int64_t *pivots,
                stria_matrix b)
{
    CALL_LIBRARY(stria_lu_solve, operation, lu, pivots, b);
}

bool call_cholesky(const call *c, stria_triangle half, stria_matrix a, int64_t *bad_pivot)
{
    CALL_LIBRARY(stria_cholesky_factor, half, a, bad_pivot);
}

bool call_cholesky_solve(const call *c, stria_triangle half, stria_matrix factor, stria_matrix b)
{
    CALL_LIBRARY(stria_cholesky_solve, half, factor, b);
}

bool call_triangular_solve(const call *c, stria_triangle half, stria_diagonal ones, stria_matrix t,
                           stria_matrix b)
{
    CALL_LIBRARY(stria_triangular_solve, STRIA_PLAIN, half, ones, t, b, NULL);
}
