#include "adapters/lapack/call.h"

#include "adapters/lapack/element.h"
#include "backend/clock.h"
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

/* A GPU that has failed once is not tried again, unless the user insists on it. */
static void note_device_error(thread_state *s, stria_status status)
{
    if (status == STRIA_DEVICE_ERROR && s->options.device == STRIA_DEVICE_AUTO) {
        s->options.device = STRIA_DEVICE_CPU;
        use_device(s, STRIA_DEVICE_CPU);
    }
}

bool call_factor(const call *c, stria_matrix a, int64_t *pivots, int64_t *zero_pivot)
{
    thread_state *s = c->thread;
    stria_status status = stria_lu_factor(s->context, a, pivots, zero_pivot);

    if (turn_to_cpu(c, status)) {
        status = stria_lu_factor(s->context, a, pivots, zero_pivot);
        use_device(s, s->options.device);
    }
    note_device_error(s, status);
    return status == STRIA_OK || status == STRIA_SINGULAR;
}

bool call_solve(const call *c, stria_operation operation, stria_matrix lu, const int64_t *pivots,
                stria_matrix b)
{
    thread_state *s = c->thread;
    stria_status status = stria_lu_solve(s->context, operation, lu, pivots, b);

    if (turn_to_cpu(c, status)) {
        status = stria_lu_solve(s->context, operation, lu, pivots, b);
        use_device(s, s->options.device);
    }
    note_device_error(s, status);
    return status == STRIA_OK;
}
