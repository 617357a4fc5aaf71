#include "adapters/lapack/call.h"

#include "adapters/lapack/element.h"
#include "base/clock.h"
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

call start_call(stria_type type, const char *routine)
{
    return (call){type, routine, state_of_thread(), is_verbose() ? seconds_now() : 0};
}

int finish_call(const call *c, int info, const char *format, ...)
{
    char sizes[128];
    va_list arguments;

    if (!is_verbose())
        return info;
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

int check_arguments(const call *c, faults bad)
{
    for (int position = 1; position <= MOST_ARGUMENTS; position++)
        if (bad.at[position])
            return refuse_argument(c, position);
    return 0;
}

static const char *cause(const call *c)
{
    return c->thread ? stria_message(c->thread->context) : "out of host memory";
}

int fail_loudly(const call *c, stria_matrix result)
{
    (void)fprintf(stderr, "stria: %c%s failed, and its result is NaN: %s\n", letter(c->type),
                  c->routine, cause(c));
    fill_with_nan(result);
    return INFO_FAILED;
}

static void use_device(thread_state *s, stria_device device)
{
    stria_options options = s->options;

    options.device = device;
    (void)stria_set_options(s->context, &options);
}

/* Lack of memory leaves the arguments as they were; a fault of the device may not. */
static bool turn_to_cpu(const call *c, stria_status status)
{
    if (status != STRIA_OUT_OF_MEMORY || c->thread->options.device != STRIA_DEVICE_AUTO)
        return false;
    if (is_verbose())
        (void)fprintf(stderr, "stria: %c%s turns to the CPU: %s\n", letter(c->type), c->routine,
                      cause(c));
    stria_trim(c->thread->context);
    use_device(c->thread, STRIA_DEVICE_CPU);
    return true;
}

/* Ends what turn_to_cpu() began. A GPU that has failed once is not tried again, unless the user
 * insists on it. */
static bool is_done(const call *c, stria_status status, bool turned)
{
    thread_state *s = c->thread;
    const bool gives_up = status == STRIA_DEVICE_ERROR && s->options.device == STRIA_DEVICE_AUTO;

    if (gives_up)
        s->options.device = STRIA_DEVICE_CPU;
    if (gives_up || turned)
        use_device(s, s->options.device);
    return status == STRIA_OK || status == STRIA_SINGULAR || status == STRIA_NOT_DEFINITE;
}

bool call_factor(const call *c, stria_matrix a, int64_t *pivots, int64_t *zero_pivot)
{
    const stria_status status = stria_lu_factor(c->thread->context, a, pivots, zero_pivot);

    if (!turn_to_cpu(c, status))
        return is_done(c, status, false);
    return is_done(c, stria_lu_factor(c->thread->context, a, pivots, zero_pivot), true);
}

bool call_solve(const call *c, stria_operation operation, stria_matrix lu, const int64_t *pivots,
                stria_matrix b)
{
    const stria_status status = stria_lu_solve(c->thread->context, operation, lu, pivots, b);

    if (!turn_to_cpu(c, status))
        return is_done(c, status, false);
    return is_done(c, stria_lu_solve(c->thread->context, operation, lu, pivots, b), true);
}

bool call_cholesky(const call *c, stria_triangle half, stria_matrix a, int64_t *bad_pivot)
{
    const stria_status status = stria_cholesky_factor(c->thread->context, half, a, bad_pivot);

    if (!turn_to_cpu(c, status))
        return is_done(c, status, false);
    return is_done(c, stria_cholesky_factor(c->thread->context, half, a, bad_pivot), true);
}

bool call_cholesky_solve(const call *c, stria_triangle half, stria_matrix factor, stria_matrix b)
{
    const stria_status status = stria_cholesky_solve(c->thread->context, half, factor, b);

    if (!turn_to_cpu(c, status))
        return is_done(c, status, false);
    return is_done(c, stria_cholesky_solve(c->thread->context, half, factor, b), true);
}
