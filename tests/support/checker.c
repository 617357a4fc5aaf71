#include "support/checker.h"

#include "core/context.h"
#include "support/matrices.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Small and unequal, so that small matrices reach every branch of the drivers' recursions. */
enum { STRIPE_WIDTH = 24, PANEL_WIDTH = 7, GEQRF_WIDTH = 5, TRSM_WIDTH = 10, ROW_MAJOR_FROM = 60 };

static const int64_t default_capacity = INT64_C(16) << 30;

/* Drivers see `address`, which is mapped with no access. The contents are at `memory`. */
typedef struct allocation {
    char *address, *memory;
    int64_t bytes;
    struct allocation *next;
} allocation;

static checker *checker_of(backend *head)
{
    return (checker *)head;
}

static int64_t or_default(int64_t setting, int64_t otherwise)
{
    return setting ? setting : otherwise;
}

__attribute__((format(printf, 3, 4))) static bool require(checker *self, bool holds,
                                                          const char *format, ...)
{
    va_list arguments;

    if (holds)
        return true;
    va_start(arguments, format);
    if (!self->fault[0])
        (void)vsnprintf(self->fault, sizeof self->fault, format, arguments);
    va_end(arguments);
    backend_fail(&self->head, STRIA_DEVICE_ERROR, "%s", self->fault);
    return false;
}

/* The link to the allocation that holds `pointer`, or to NULL. */
static allocation **find(checker *self, const void *pointer)
{
    allocation **link = &self->allocations;

    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->address >= (uintptr_t)(*link)->bytes)
        link = &(*link)->next;
    return link;
}

static bool owns(backend *head, const void *pointer)
{
    return *find(checker_of(head), pointer) != NULL;
}

static int64_t free_bytes(backend *head)
{
    const checker *self = checker_of(head);
    return greatest(or_default(self->settings.capacity, default_capacity) - self->live_bytes, 0);
}

static void *allocate(backend *head, int64_t bytes)
{
    checker *self = checker_of(head);

    if (++self->counts.allocations == self->settings.failing_allocation || bytes > free_bytes(head))
        return NULL;

    allocation *fresh = malloc(sizeof *fresh);
    char *address = mmap(NULL, (size_t)bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *memory = self->cpu->ops->allocate(self->cpu, bytes);
    if (!fresh || address == MAP_FAILED || !memory)
        abort();
    memset(memory, 0xff, (size_t)bytes);
    *fresh = (allocation){address, memory, bytes, self->allocations};
    self->allocations = fresh;
    self->live_bytes += bytes;
    self->counts.peak_bytes = greatest(self->counts.peak_bytes, self->live_bytes);
    return address;
}

static void release_memory(backend *head, void *address)
{
    checker *self = checker_of(head);
    allocation **link = find(self, address);
    allocation *old = *link;

    if (!old || old->address != address) {
        require(self, false, "release of memory that was not allocated");
        return;
    }
    forget_memory(&self->order, old->address, old->address + old->bytes);
    self->cpu->ops->release(self->cpu, old->memory);
    munmap(old->address, (size_t)old->bytes);
    self->live_bytes -= old->bytes;
    *link = old->next;
    free(old);
}

static void trim(backend *head)
{
    backend *cpu = checker_of(head)->cpu;
    cpu->ops->trim(cpu);
}

/* Memory that is still allocated is left for the leak checker to find. */
static void destroy(backend *head)
{
    checker *self = checker_of(head);

    self->cpu->ops->destroy(self->cpu);
    free_ordering(&self->order);
    free(self);
}

static void begin(backend *head, const stria_options *options)
{
    checker *self = checker_of(head);

    self->in_call = true;
    start_call(&self->order);
    self->cpu->status = STRIA_OK;
    self->cpu->ops->begin(self->cpu, options);
}

static void end(backend *head)
{
    checker *self = checker_of(head);
    const vector_clock joined = *clock_of(&self->order, QUEUE_UPDATE);

    for (int id = 0; id < QUEUE_COUNT; id++)
        require(self, joined.done[id] == self->order.queues[id].done[id],
                "the call ended with queue %d not joined", id);
    self->cpu->ops->end(self->cpu);
    self->in_call = false;
}

static event record(queue q)
{
    ordering *order = &checker_of(q.backend)->order;
    const event e = {q.id, ++order->records[q.id]};

    order->events[q.id][e.serial % KEPT_EVENTS] = *clock_of(order, q.id);
    return e;
}

static void wait_for(queue q, event e)
{
    checker *self = checker_of(q.backend);
    const bool drop = ++self->counts.waits == self->settings.dropped_wait;

    merge_clocks(drop ? &self->dropped[q.id] : clock_of(&self->order, q.id),
                 self->order.events[e.queue][e.serial % KEPT_EVENTS]);
}

static void sync_with(queue q)
{
    checker *self = checker_of(q.backend);

    self->counts.syncs++;
    self->order.host = *clock_of(&self->order, q.id);
}

/* The queue on which the work is really done. */
static queue inner(queue q)
{
    return (queue){checker_of(q.backend)->cpu, q.id};
}

static void stamp(queue q, int64_t index)
{
    inner(q).backend->ops->stamp(inner(q), index);
}

static double stamp_seconds(backend *head, int64_t index)
{
    backend *cpu = checker_of(head)->cpu;
    return cpu->ops->stamp_seconds(cpu, index);
}

/* An operand, which admit() points at the real memory. It is left out if it has no data. */
typedef struct use {
    view *operand;
    bool writes;
} use;

static bool translate(checker *self, const char *name, view *a)
{
    const allocation *holder = *find(self, a->data);

    if (!holder)
        return require(self, false, "%s was handed host memory", name);

    const int64_t offset = (char *)a->data - holder->address;
    const int64_t last = (a->rows - 1) * a->row_stride + (a->cols - 1) * a->col_stride;
    a->data = holder->memory + offset;
    return require(self, !is_empty(*a), "%s was handed an empty operand", name) &&
           require(self, offset + (last + 1) * element_size(*a) <= holder->bytes,
                   "an operand of %s runs past its allocation", name);
}

/* Checks and logs an operation. Returns whether it is to run. */
static bool admit(queue q, const char *name, const use uses[MOST_ACCESSES])
{
    checker *self = checker_of(q.backend);
    logged_operation next = {.name = name, .queue = q.id};

    if (!require(self, self->in_call, "%s was queued outside a call", name))
        return false;
    for (int i = 0; i < MOST_ACCESSES && uses[i].operand; i++) {
        if (i > 0 && !uses[i].operand->data)
            continue;
        next.accesses[i] = (memory_access){*uses[i].operand, uses[i].writes};
        if (!translate(self, name, uses[i].operand))
            return false;
    }

    const logged_operation *rival = log_operation(&self->order, &next);
    self->counts.ran_early |= !covers(next.clock, self->dropped[q.id]);
    if (rival)
        return require(self, false, "%s on queue %d races with %s on queue %d", name, (int)q.id,
                       rival->name, (int)rival->queue);
    if (++self->counts.operations == self->settings.failing_operation)
        backend_fail(q.backend, STRIA_DEVICE_ERROR, "%s failed, as the test asked", name);
    return q.backend->status == STRIA_OK;
}

void *checker_real_memory(queue q, const void *address, int64_t bytes)
{
    checker *self = checker_of(q.backend);
    view words = packed(address, STRIA_FLOAT, bytes / 4, 1);

    self->cpu->ops->sync(inner(q));
    return require(self, self->in_call && q.id == QUEUE_UPDATE, "a batch is off the main queue") &&
                   translate(self, "a batch", &words)
               ? words.data
               : NULL;
}

static void pass_on_error(queue q)
{
    const backend *cpu = inner(q).backend;

    if (cpu->status != STRIA_OK)
        backend_fail(q.backend, cpu->status, "%s", cpu->message);
}

static bool same_shape(view a, view b)
{
    return a.rows == b.rows && a.cols == b.cols;
}

static void transfer(queue q, view from, view to, transfer_direction direction)
{
    checker *self = checker_of(q.backend);
    const bool down = direction != TO_BACKEND;

    if (!require(self,
                 same_shape(from, to) && from.type == to.type && is_column_major(from) &&
                     is_column_major(to) && !owns(q.backend, down ? to.data : from.data),
                 "transfer needs a host view and a device view of one shape, type and order") ||
        !admit(q, "transfer", (use[MOST_ACCESSES]){{down ? &from : &to, !down}}))
        return;
    inner(q).backend->ops->transfer(inner(q), from, to, direction);
    *(down ? &self->counts.downloaded_bytes : &self->counts.uploaded_bytes) +=
        from.rows * from.cols * element_size(from);
    if (direction == TO_HOST)
        sync_with(q);
    pass_on_error(q);
}

static void copy_elements(queue q, view from, view to, const copy_mode *mode)
{
    copy_mode how = *mode;

    if (require(checker_of(q.backend), same_shape(from, to), "copy between different shapes") &&
        admit(q, "copy",
              (use[MOST_ACCESSES]){
                  {&to, true}, {&from, false}, {&how.row_scale, false}, {&how.col_scale, false}}))
        inner(q).backend->ops->copy(inner(q), from, to, &how);
    pass_on_error(q);
}

/* The CPU back end has no need of this operation, so it is done here. */
static void transpose(queue q, view a)
{
    if (!require(checker_of(q.backend), a.rows == a.cols, "transpose needs a square matrix") ||
        !admit(q, "transpose", (use[MOST_ACCESSES]){{&a, true}}))
        return;
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < j; i++) {
            const scalar held = get(a, i, j);

            put(a, i, j, get(a, j, i));
            put(a, j, i, held);
        }
}

static void fill(queue q, view a, double on_diagonal)
{
    if (admit(q, "fill", (use[MOST_ACCESSES]){{&a, true}}))
        inner(q).backend->ops->fill(inner(q), a, on_diagonal);
    pass_on_error(q);
}

static int64_t stripe_width(backend *head, view remaining, gemm_kind kind)
{
    (void)remaining;
    (void)kind;
    return or_default(checker_of(head)->settings.stripe_width, STRIPE_WIDTH);
}

static int64_t panel_width(backend *head, view panel)
{
    const checker *self = checker_of(head);

    return least(or_default(self->settings.panel_width, PANEL_WIDTH),
                 self->cpu->ops->panel_width(self->cpu, panel));
}

static int64_t trsm_width(backend *head, view t, view b)
{
    const checker *self = checker_of(head);

    return least(or_default(self->settings.trsm_width, TRSM_WIDTH),
                 self->cpu->ops->trsm_width(self->cpu, t, b));
}

static void panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot)
{
    if (require(checker_of(q.backend),
                a.cols <= least(a.rows, panel_width(q.backend, a)) && chosen.pivots.rows == a.cols,
                "getrf_panel was handed too wide a panel") &&
        admit(q, "getrf_panel",
              (use[MOST_ACCESSES]){{&a, true}, {&chosen.pivots, true}, {&zero_pivot, true}}))
        inner(q).backend->ops->getrf_panel(inner(q), a, chosen, pivoting, zero_pivot);
    pass_on_error(q);
}

static int64_t potrf_width(backend *head, view panel)
{
    const checker *self = checker_of(head);

    return least(or_default(self->settings.panel_width, PANEL_WIDTH),
                 self->cpu->ops->potrf_width(self->cpu, panel));
}

static void definite_panel(queue q, view a, int64_t offset, view bad_pivot)
{
    if (require(checker_of(q.backend), a.cols <= least(a.rows, potrf_width(q.backend, a)),
                "potrf_panel was handed too wide a panel") &&
        admit(q, "potrf_panel", (use[MOST_ACCESSES]){{&a, true}, {&bad_pivot, true}}))
        inner(q).backend->ops->potrf_panel(inner(q), a, offset, bad_pivot);
    pass_on_error(q);
}

static void swap(queue q, view a, interchanges chosen, swap_order order)
{
    if (admit(q, "laswp", (use[MOST_ACCESSES]){{&a, true}, {&chosen.pivots, false}}))
        inner(q).backend->ops->laswp(inner(q), a, chosen, order);
    pass_on_error(q);
}

static void solve(queue q, triangle t, view b)
{
    if (require(checker_of(q.backend),
                t.matrix.rows == b.rows && b.rows <= trsm_width(q.backend, t.matrix, b),
                "trsm was handed too large a triangle") &&
        admit(q, "trsm", (use[MOST_ACCESSES]){{&b, true}, {&t.matrix, false}}))
        inner(q).backend->ops->trsm(inner(q), t, b);
    pass_on_error(q);
}

static void multiply(queue q, view a, view b, view c, gemm_mode mode)
{
    if (require(checker_of(q.backend),
                a.rows == c.rows && a.cols == b.rows && b.cols == c.cols && a.type == c.type &&
                    b.type == c.type,
                "gemm was handed operands that do not conform") &&
        admit(q, "gemm", (use[MOST_ACCESSES]){{&c, true}, {&a, false}, {&b, false}}))
        inner(q).backend->ops->gemm(inner(q), a, b, c, mode);
    pass_on_error(q);
}

static void rank_update(queue q, view a, view c, gemm_kind kind)
{
    if (require(checker_of(q.backend), a.rows == c.rows && c.cols <= c.rows && a.type == c.type,
                "herk was handed operands that do not conform") &&
        admit(q, "herk", (use[MOST_ACCESSES]){{&c, true}, {&a, false}}))
        inner(q).backend->ops->herk(inner(q), a, c, kind);
    pass_on_error(q);
}

static void reflect(queue q, view a, view t)
{
    if (require(checker_of(q.backend),
                a.cols <= least(a.rows, GEQRF_WIDTH) && t.rows == a.cols && t.cols == a.cols,
                "geqrf_panel was handed too wide a panel") &&
        admit(q, "geqrf_panel", (use[MOST_ACCESSES]){{&a, true}, {&t, true}}))
        inner(q).backend->ops->geqrf_panel(inner(q), a, t);
    pass_on_error(q);
}

static void clear_outside(queue q, triangle t)
{
    if (admit(q, "keep_triangle", (use[MOST_ACCESSES]){{&t.matrix, true}}))
        inner(q).backend->ops->keep_triangle(inner(q), t);
    pass_on_error(q);
}

static void two_norms(queue q, view a, view norms)
{
    if (require(checker_of(q.backend), norms.rows == a.cols && norms.type == STRIA_DOUBLE,
                "nrm2 needs a double for each column") &&
        admit(q, "nrm2", (use[MOST_ACCESSES]){{&norms, true}, {&a, false}}))
        inner(q).backend->ops->nrm2(inner(q), a, norms);
    pass_on_error(q);
}

static void complete(queue q, view a)
{
    if (require(checker_of(q.backend), a.rows == a.cols, "mirror_lower needs a square matrix") &&
        admit(q, "mirror_lower", (use[MOST_ACCESSES]){{&a, true}}))
        inner(q).backend->ops->mirror_lower(inner(q), a);
    pass_on_error(q);
}

static void sum_structure(queue q, view a, int64_t row, int64_t col, view sums)
{
    if (admit(q, "sum_structure", (use[MOST_ACCESSES]){{&sums, true}, {&a, false}}))
        inner(q).backend->ops->sum_structure(inner(q), a, row, col, sums);
    pass_on_error(q);
}

static void norms(queue q, view a, const norm_request *request)
{
    norm_request wanted = *request;

    if (admit(q, "column_norms",
              (use[MOST_ACCESSES]){{&a, false},
                                   {&wanted.weights, false},
                                   {&wanted.largest, true},
                                   {&wanted.sum, true},
                                   {&wanted.unit_scales, true}}))
        inner(q).backend->ops->column_norms(inner(q), a, &wanted);
    pass_on_error(q);
}

static void measure(queue q, view a, const measure_request *wanted)
{
    norms(q, a, &(norm_request){.largest = wanted->column_largest, .sum = wanted->column_sum});
    norms(q, transposed(a),
          &(norm_request){.largest = wanted->row_largest, .sum = wanted->row_sum});
    if (!wanted->sums.data)
        return;
    copy_elements(q, diagonal(a), wanted->diagonal, &(copy_mode){0});
    fill(q, wanted->sums, 0);
    sum_structure(q, a, 0, 0, wanted->sums);
}

static void randomize(queue q, view a)
{
    if (admit(q, "fill_random", (use[MOST_ACCESSES]){{&a, true}}))
        inner(q).backend->ops->fill_random(inner(q), a);
    pass_on_error(q);
}

static void gradient(queue q, view x, const gradient_request *request)
{
    gradient_request wanted = *request;

    if (admit(q, "norm_gradient",
              (use[MOST_ACCESSES]){{&x, true},
                                   {&wanted.weights, false},
                                   {&wanted.norms, true},
                                   {&wanted.gains, true}}))
        inner(q).backend->ops->norm_gradient(inner(q), x, &wanted);
    pass_on_error(q);
}

static const backend_ops checker_ops = {
    .destroy = destroy,
    .allocate = allocate,
    .release = release_memory,
    .free_bytes = free_bytes,
    .owns = owns,
    .trim = trim,
    .begin = begin,
    .end = end,
    .record = record,
    .wait = wait_for,
    .sync = sync_with,
    .stamp = stamp,
    .stamp_seconds = stamp_seconds,
    .transfer = transfer,
    .copy = copy_elements,
    .transpose = transpose,
    .fill = fill,
    .getrf_panel = panel,
    .potrf_panel = definite_panel,
    .laswp = swap,
    .trsm = solve,
    .gemm = multiply,
    .herk = rank_update,
    .geqrf_panel = reflect,
    .geqrf_width = GEQRF_WIDTH,
    .keep_triangle = clear_outside,
    .nrm2 = two_norms,
    .mirror_lower = complete,
    .sum_structure = sum_structure,
    .column_norms = norms,
    .measure = measure,
    .fill_random = randomize,
    .norm_gradient = gradient,
    .stripe_width = stripe_width,
    .panel_width = panel_width,
    .potrf_width = potrf_width,
    .trsm_width = trsm_width,
    .batched = &checker_batched_ops,
};

checker *checker_install(stria_context *context)
{
    checker *self = calloc(1, sizeof *self);

    if (!self)
        abort();
    self->head = (backend){.ops = &checker_ops,
                           .device = STRIA_DEVICE_GPU,
                           .name = "checking",
                           .row_major_from = ROW_MAJOR_FROM};
    self->cpu = cpu_backend_create();
    if (!self->cpu)
        abort();
    context->gpu = &self->head;
    return self;
}

void checker_reset(checker *self)
{
    self->settings = (checker_settings){0};
    self->counts = (checker_counts){.peak_bytes = self->live_bytes};
    self->fault[0] = '\0';
    memset(self->dropped, 0, sizeof self->dropped);
    for (int id = 0; id < QUEUE_COUNT; id++)
        merge_clocks(&self->order.host, self->order.queues[id]);
}
