/* stria solve and stria inverse, where A has three dimensions. The files pass through memory in
 * pieces. */
#include "cli/progress.h"
#include "cli/solve/system.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE_BYTES = 256 << 20, LISTED_FAILURES = 5, LISTED_IN_JSON = 1000 };

typedef struct failure {
    int64_t index;
    int32_t info;
} failure;

/* Each matrix holds the items of a piece, stacked and row-major. */
typedef struct batch_run {
    system_files *system;
    int64_t count, n, nrhs;
    int64_t piece; /* items */
    stria_matrix a, b, x;
    stria_batch_report report;
    stria_writer *writer;
    int64_t failures;
    failure first[LISTED_IN_JSON];
} batch_run;

static void open_batch_rhs(run *self, batch_run *batch)
{
    system_files *system = batch->system;
    const stria_array *a = &system->a.array;
    const char *path = self->given.operands[1];
    const stria_array *b = path ? &system->b.array : a;
    const int64_t count = a->shape[0];
    const int64_t n = a->shape[1];
    stria_read_options options = self->given.reading;

    if (a->shape[2] != n)
        refuse_shape(self, &system->a, "but the matrices of a batch must be square");
    if (a->format == STRIA_FORMAT_RAW)
        options.raw_shape[2] = 0; /* as many right-hand sides as B holds */
    if (path)
        require(self, try_matrix_file(self, path, &options, &system->b));
    if (b->axes > 3 || b->shape[0] != count || (b->axes > 1 ? b->shape[1] : 1) != n)
        refuse_shape(self, &system->b,
                     "but %s is %s: the right-hand sides must be %" PRId64 " x %" PRId64
                     " or %" PRId64 " x %" PRId64 " x k",
                     system->a.name, format_shape(a).text, count, n, count, n);
    system->type = stria_promote(a->type, b->type).answer;
    system->answer =
        (stria_array){.order = STRIA_ORDER_ROWS, .axes = b->axes, .shape = {count, n, b->shape[2]}};
    batch->count = count;
    batch->n = self->report.n = n;
    batch->nrhs = self->report.right_hand_sides = b->axes == 3 ? stria_array_cols(b) : 1;
    check_answer_and_device(self, system);
}

static void allocate_piece(run *self, batch_run *batch)
{
    const stria_type type = batch->system->type;
    const char *name = batch->system->a.name;
    const int64_t n = batch->n;
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);
    const double each =
        (double)n * (double)(n + 2 * batch->nrhs) * (double)stria_type_size(type) + 20;

    if (each > (double)available)
        fail_run(self, STRIA_OUT_OF_MEMORY, "%s: one system takes %s of memory, and there is %s",
                 name, format_size(each).text, format_size((double)available).text);
    batch->piece = (int64_t)fmax(
        1, fmin((double)batch->count, fmin(PIECE_BYTES, (double)available / 2) / each));

    const size_t items = (size_t)batch->piece;
    const int64_t rows = batch->piece * n;
    batch->a = allocate_matrix(self, name, type, rows, n, STRIA_ORDER_ROWS);
    batch->b = allocate_matrix(self, name, type, rows, batch->nrhs, STRIA_ORDER_ROWS);
    batch->x = allocate_matrix(self, name, type, rows, batch->nrhs, STRIA_ORDER_ROWS);
    batch->report.info = own(self, calloc(items, sizeof(int32_t)), free);
    batch->report.backward_error = own(self, calloc(items, sizeof(double)), free);
    if (!self->given.options.skip_condition)
        batch->report.rcond = own(self, calloc(items, sizeof(double)), free);
}

/* Text has no third dimension, so printed items are stacked. */
static void open_answer(run *self, batch_run *batch)
{
    const char *path = self->given.output;
    stria_array array = batch->system->answer;

    if (!path || is_standard_output(path))
        fit_to_format(self, "-", &array);
    batch->writer = open_writer(self, path ? path : "-", &array);
    if (array.order == STRIA_ORDER_COLUMNS && batch->piece < batch->count)
        bad_usage(
            self,
            "%s: this format is written by columns, which a batch of this size is not: use .npy",
            path);
}

/* The right-hand sides or answers of `count` items, in the shape that their file has. */
static stria_matrix as_in_file(const batch_run *batch, stria_matrix rhs, int64_t count)
{
    if (batch->system->answer.axes == 3)
        return stria_view(rhs.data, rhs.type, count * batch->n, rhs.cols, rhs.cols, 1);
    return stria_view(rhs.data, rhs.type, count, batch->n, batch->n, 1);
}

static stria_matrix item_at(const batch_run *batch, stria_matrix all, int64_t t)
{
    return rows(all, between(t * batch->n, (t + 1) * batch->n));
}

static stria_batch as_batch(const batch_run *batch, stria_matrix all, int64_t count,
                            bool is_transposed)
{
    const stria_matrix first =
        is_transposed ? transposed(item_at(batch, all, 0)) : item_at(batch, all, 0);

    return stria_batch_view(all.data, all.type, count, first.rows, first.cols,
                            first.rows * first.cols, first.row_stride, first.col_stride);
}

/* `x` has no gaps. */
static void fill_with_nan(stria_matrix x)
{
    const int64_t count = x.rows * x.cols * parts_of(x.type);

    copy_values(packed(x.data, is_single(x.type) ? STRIA_FLOAT : STRIA_DOUBLE, count, 1),
                stria_view(&(double){NAN}, STRIA_DOUBLE, count, 1, 0, 0));
}

/* The run's diagnostics are the worst among the good items. */
static void note_item(run *self, batch_run *batch, int64_t first, int64_t t)
{
    const stria_batch_report *found = &batch->report;

    if (found->info[t] == 0) {
        self->report.backward_error = fmax(self->report.backward_error, found->backward_error[t]);
        self->report.rcond = fmin(self->report.rcond, found->rcond ? found->rcond[t] : NAN);
        return;
    }
    fill_with_nan(item_at(batch, batch->x, t));
    if (batch->failures < LISTED_IN_JSON)
        batch->first[batch->failures] = (failure){first + t, found->info[t]};
    batch->failures++;
}

static void solve_piece(run *self, batch_run *batch, int64_t first, int64_t count)
{
    system_files *system = batch->system;
    const stria_matrix a = rows(batch->a, between(0, count * batch->n));

    set_overall_progress("solving", (double)first / (double)batch->count, 0);
    if (system->b.reader)
        require(self, stria_reader_read_block(system->b.reader,
                                              first * (system->answer.axes == 3 ? batch->n : 1), 0,
                                              as_in_file(batch, batch->b, count)));
    for (int64_t t = 0; !system->b.reader && t < count; t++)
        set_identity(item_at(batch, batch->b, t));
    require(self, stria_reader_read_block(system->a.reader, first * batch->n, 0, a));

    const double start = seconds_now();
    const stria_status status =
        stria_batch_solve_checked(self->context, as_batch(batch, a, count, self->given.transpose),
                                  as_batch(batch, batch->b, count, false),
                                  as_batch(batch, batch->x, count, false), &batch->report);
    self->report.device = batch->report.device;
    self->report.residual_checked = 1;
    if (stria_status_kind_of(status) != STRIA_KIND_NUMERICAL)
        require(self, status);
    for (int64_t t = 0; t < count; t++)
        note_item(self, batch, first, t);
    system->seconds += seconds_now() - start;
    if (batch->writer)
        require(self, stria_writer_append(batch->writer, as_in_file(batch, batch->x, count)));
}

static void add_fields(run *self, const batch_run *batch)
{
    json_t *to = self->fields;

    add_text(to, "type", type_name(batch->system->type));
    add_number(to, "seconds", batch->system->seconds);
    add_integer(to, "count", batch->count);
    add_integer(to, "failures", batch->failures);

    json_t *failed = add_value(to, "failed", "[]");
    for (int64_t k = 0; k < batch->failures && k < LISTED_IN_JSON; k++) {
        json_t *item = add_value(failed, NULL, "{}");

        add_integer(item, "index", batch->first[k].index);
        add_text(item, "status", stria_status_name(stria_item_status(batch->first[k].info)));
        add_count(item, "zero_pivot", batch->first[k].info, 1);
    }
    if (batch->writer)
        add_text(to, "output", self->given.output);
    else if (batch->piece >= batch->count)
        add_answer(self, &batch->system->answer, as_in_file(batch, batch->x, batch->count));
    else
        note(self, "the answer is too large for --json and was not kept: give -o FILE");
}

static void summarize(run *self, const batch_run *batch)
{
    char list[64 * LISTED_FAILURES] = "";

    if (batch->failures == 0) {
        say(self, "Solved %s of %s on the %s in %.3g s; the largest backward error is %.2g\n",
            format_count(batch->count, "system").text, format_count(batch->n, "equation").text,
            device_description(self), batch->system->seconds, fmax(self->report.backward_error, 0));
        return;
    }
    for (int64_t k = 0; k < batch->failures && k < LISTED_FAILURES; k++)
        append_text(list, sizeof list, "%s%" PRId64 " (%s)", k ? ", " : "", batch->first[k].index,
                    stria_status_name(stria_item_status(batch->first[k].info)));
    fail_run(self, stria_item_status(batch->first[0].info),
             "%s: %" PRId64 " of %" PRId64
             " systems failed, and their answers are NaN; counting from 0: %s%s",
             batch->system->a.name, batch->failures, batch->count, list,
             batch->failures > LISTED_FAILURES ? ", ..." : "");
}

static void tell_plan(run *self, const batch_run *batch)
{
    json_t *to = self->fields;

    add_value(to, "dry_run", "b", true);
    add_text(to, "type", type_name(batch->system->type));
    add_integer(to, "count", batch->count);
    add_integer(add_value(to, "plan", "{}"), "systems_at_once", batch->piece);
    say(self, "Would solve %" PRId64 " systems of %" PRId64 " equations, %" PRId64 " at a time\n",
        batch->count, batch->n, batch->piece);
}

/* Files that are read in several pieces must not change between them. */
static void for_both_files(run *self, const batch_run *batch, stria_status (*call)(stria_reader *))
{
    if (batch->piece >= batch->count)
        return;
    require(self, call(batch->system->a.reader));
    if (batch->system->b.reader)
        require(self, call(batch->system->b.reader));
}

static void solve_pieces(run *self, batch_run *batch)
{
    if (self->given.output || !self->given.json)
        open_answer(self, batch);
    for_both_files(self, batch, stria_reader_watch);
    for (int64_t first = 0; first < batch->count; first += batch->piece)
        solve_piece(self, batch, first, least(batch->count - first, batch->piece));
    for_both_files(self, batch, stria_reader_check_unchanged);
    if (batch->writer)
        require(self, stria_writer_commit(batch->writer));
    self->has_answer = true;
    add_fields(self, batch);
    summarize(self, batch);
}

void solve_batch(run *self, system_files *system)
{
    const stria_options *options = &self->given.options;
    batch_run batch = {system, .report = {.size = sizeof batch.report}};

    if (options->structure != STRIA_STRUCTURE_AUTO && options->structure != STRIA_STRUCTURE_GENERAL)
        refuse_shape(self, &system->a,
                     "a batch, whose matrices are read whole: leave out --structure");
    if (options->precision == STRIA_PRECISION_MIXED)
        note(self, "%s is a batch, which is always factored in full precision", system->a.name);
    open_batch_rhs(self, &batch);
    allocate_piece(self, &batch);
    if (self->given.dry_run)
        tell_plan(self, &batch);
    else
        solve_pieces(self, &batch);
}
