/* The launches of one call. There is one, unless samples must make way for more, the caller
 * wants to hear of progress, or the GPU has a watchdog. A system resumes exactly where it left off.
 */
#include "base/clock.h"
#include "core/context.h"
#include "dynamics/ode/ode.h"
#include "dynamics/ode/tuning.h"

/* Where samples are kept: first by the time loop, then for the caller. The two may be one. */
typedef struct sample_store {
    const operand *given;
    view outer, inner;
} sample_store;

typedef struct sampling {
    sample_store values, times;
    int64_t outer_count, inner_count; /* the samples that each holds */
    int64_t outer_begin;              /* the first that the caller has not been handed */
} sampling;

static void add_to_report(ode_call *call)
{
    const integer *tally = call->tally;
    stria_ode_report *report = &call->report;

    report->steps += tally[TALLY_STEPS];
    report->rejected += tally[TALLY_REJECTED];
    report->evaluations += tally[TALLY_EVALUATIONS];
    report->factorizations += tally[TALLY_FACTORIZATIONS];
    report->samples = greatest(report->samples, tally[TALLY_SAMPLES]);
    report->stopped = tally[TALLY_STOPPED];
    report->unfinished = tally[TALLY_UNFINISHED];
    report->first_unfinished =
        report->unfinished ? report->systems - tally[TALLY_FROM_FIRST_UNFINISHED] : -1;
}

/* Launches until every system is done or has filled the window. */
static void run_slices(ode_call *call)
{
    const stria_options *options = &call->ode->context->options;
    ode_launch *launch = &call->launch;

    do {
        const double start = seconds_now();

        run_launch(call);
        add_to_report(call);

        const double seconds = seconds_now() - start;
        if (call->tally[TALLY_INTERRUPTED] && seconds < SLICE_SECONDS && launch->slice < INT32_MAX)
            launch->slice *= seconds < SLICE_SECONDS / 8 ? 8 : 2;
        report_progress(options, call->q, "stepping",
                        (double)call->tally[TALLY_PROGRESS] / WHOLE_PROGRESS /
                            (double)launch->systems);
    } while (call->tally[TALLY_INTERRUPTED] && !failed(call->q));
}

/* How many samples a window of our own may hold on `owner`. `held` is its buffer from earlier
 * calls.
 */
static int64_t window_size(const ode_call *call, backend *owner, const buffer *held)
{
    const view states = call->states.matrix;
    const int64_t sample = states.rows * (states.cols * element_size(states) + 8);
    const int64_t bytes = least(WINDOW_BYTES, (available_bytes(owner) + held->bytes) / 2);
    const stria_ode_output *output = &call->output;

    /* The number of steps is unknown, and a window that outlasts them is filled with NaN. */
    const int64_t wanted =
        output->count ? output->count : greatest(WINDOW_BYTES / 16 / sample, 256);
    const int64_t ample =
        call->ode->kernel ? wanted : greatest(CPU_WINDOW_BYTES / sample, CPU_WINDOW_SAMPLES);
    return greatest(least(bytes / sample, least(wanted, ample)), 1);
}

static void open_outer(ode_call *call, sampling *s)
{
    stria_ode *ode = call->ode;
    backend *cpu = ode->context->cpu;
    const int64_t n = state_count(ode->model);

    if (call->output.values.data) {
        s->outer_count = call->output.values.rows / ode->systems;
        return;
    }
    s->outer_count = window_size(call, cpu, &ode->window);

    const int64_t count = s->outer_count * ode->systems;
    const view flat = reserve(cpu, &ode->window, ode->type, count * n, 1, "a window of samples");
    call->samples.matrix = transposed(packed(flat.data, ode->type, n, count));
    call->sample_times.matrix =
        reserve(cpu, &ode->window_times, STRIA_DOUBLE, count, 1, "a window of samples");
    if (cpu->status != STRIA_OK)
        backend_fail(call->q.backend, cpu->status, "%s", cpu->message);
}

static bool is_staged(const ode_call *call, const operand *x)
{
    return !is_empty(x->matrix) && !is_resident(call->q, x);
}

static sample_store open_store(const ode_call *call, const operand *x, int64_t count,
                               buffer *storage)
{
    sample_store store = {x, x->matrix, no_view()};

    if (is_staged(call, x))
        store.inner = reserve_like(call->q.backend, storage,
                                   rows(x->matrix, between(0, count * call->ode->systems)),
                                   x->matrix.type, "a window of samples");
    return store;
}

static sampling open_sampling(ode_call *call)
{
    stria_ode *ode = call->ode;
    sampling s = {0};

    open_outer(call, &s);
    s.inner_count = s.outer_count;
    if (is_staged(call, &call->samples) || is_staged(call, &call->sample_times))
        s.inner_count =
            least(s.outer_count, window_size(call, ode->integration_device, &ode->buffers.samples));
    s.values = open_store(call, &call->samples, s.inner_count, &ode->buffers.samples);
    s.times = open_store(call, &call->sample_times, s.inner_count, &ode->buffers.sample_times);
    return s;
}

/* Where the time loop writes the caller's rows `range`. */
static view target_of(const sample_store *store, span range)
{
    if (store->inner.data)
        return rows(store->inner, between(0, length(range)));
    return is_empty(store->outer) ? store->outer : rows(store->outer, range);
}

static void fill_window(ode_call *call, const sampling *s)
{
    ode_launch *launch = &call->launch;
    const span range = between((launch->window_begin - s->outer_begin) * launch->systems,
                               (launch->window_end - s->outer_begin) * launch->systems);

    launch->samples = strides_of(target_of(&s->values, range));
    launch->sample_times = strides_of(target_of(&s->times, range));
    run_slices(call);
    if (s->values.inner.data)
        download(call->q, target_of(&s->values, range), rows(s->values.outer, range));
    if (s->times.inner.data)
        download(call->q, target_of(&s->times, range), rows(s->times.outer, range));
}

static void hand_over(ode_call *call, sampling *s, int64_t end)
{
    const int64_t count = end - s->outer_begin;
    const span range = between(0, count * call->launch.systems);
    const view times = is_empty(s->times.outer) ? no_view() : rows(s->times.outer, range);

    if (count > 0 && !failed(call->q) &&
        call->output.receive(call->output.data, s->outer_begin, count, rows(s->values.outer, range),
                             times))
        backend_fail(call->q.backend, STRIA_CANCELLED, "cancelled by output.receive");
    s->outer_begin = end;
}

void run_windows(ode_call *call)
{
    const stria_ode_output *output = &call->output;
    ode_launch *launch = &call->launch;

    if (!output->count && !output->every) {
        run_slices(call);
        return;
    }

    sampling s = open_sampling(call);
    const int64_t capacity = output->receive ? INT64_MAX : s.outer_count;
    const int64_t total = output->count ? output->count : capacity;
    for (bool more = true; more && !failed(call->q);) {
        const int64_t outer_end = least(s.outer_begin + s.outer_count, total);

        launch->window_begin = launch->window_end;
        launch->window_end = least(launch->window_begin + s.inner_count, outer_end);
        fill_window(call, &s);

        /* A stream of steps ends with the last sample. Any other output is filled to its end. */
        const bool is_open_ended = output->every && output->receive;
        more = is_open_ended ? call->tally[TALLY_OUTPUT_FULL] > 0 : launch->window_end < total;
        if (output->receive && (!more || launch->window_end == outer_end))
            hand_over(call, &s, is_open_ended && !more ? call->report.samples : launch->window_end);
    }
}
