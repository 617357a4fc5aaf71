/* The queues, and with them the look-ahead.
 *
 * An operation is usually finished when its call returns. But a wait on QUEUE_PANEL opens a list of
 * commands for each of the two queues, in which the steps of elimination are only noted down. The
 * lists run side by side when their results are needed: at a wait for one of their events, at a
 * sync, or at an operation of another kind. */
#include "backend/cpu/queues.h"

#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"
#include "base/clock.h"

#include <stdlib.h>

typedef enum command_kind {
    DO_PANEL,
    DO_POTRF,
    DO_LASWP,
    DO_TRSM,
    DO_GEMM,
    DO_HERK,
    DO_UPDATE,
    DO_STAMP
} command_kind;

typedef struct command {
    command_kind kind;
    view target;
    union {
        struct {
            interchanges chosen;
            view l, zero_pivot;
            bool pivoting;
            swap_order order;
        };
        struct {
            int64_t offset;
            view bad_pivot;
        };
        triangle t;
        struct {
            view a, b;
            conjugation conjugate;
        };
        int64_t stamp;
    };
} command;

/* The look-ahead comes first, and so falls to the calling thread. */
enum { PANEL_LIST, UPDATE_LIST, LISTED_QUEUES };
static const queue_id listed[LISTED_QUEUES] = {QUEUE_PANEL, QUEUE_UPDATE};

struct command_list {
    bool open;
    int64_t runs; /* that have finished */
    int64_t update_cost;
    int counts[LISTED_QUEUES];
    command commands[LISTED_QUEUES][LIST_COMMANDS];
};

static void execute(queue q, const command *c)
{
    switch (c->kind) {
    case DO_PANEL:
        cpu_getrf_panel(q, c->target, c->chosen, c->pivoting, c->zero_pivot);
        break;
    case DO_POTRF:
        cpu_potrf_panel(q, c->target, c->offset, c->bad_pivot);
        break;
    case DO_LASWP:
        cpu_laswp(q, c->target, c->chosen, c->order);
        break;
    case DO_TRSM:
        cpu_trsm(q, c->t, c->target);
        break;
    case DO_GEMM:
        cpu_gemm(q, c->a, c->b, c->target, c->conjugate);
        break;
    case DO_HERK:
        cpu_herk(q, c->a, c->target);
        break;
    case DO_UPDATE:
        cpu_getrf_update(q, c->l, c->chosen, c->target);
        break;
    case DO_STAMP:
        cpu_of(q.backend)->stamps[c->stamp] = seconds_now();
        break;
    }
}

static void execute_all(queue q, const command *c, const command *end)
{
    for (; c < end && q.backend->status == STRIA_OK; c++)
        execute(q, c);
}

static void run_lists(const void *shared, span range, int thread)
{
    backend *self = *(backend *const *)shared;
    cpu_backend *cpu = cpu_of(self);

    for (int64_t list = range.begin; list < range.end; list++) {
        const command *first = cpu->pending->commands[list];

        cpu->runners[listed[list]] = thread;
        execute_all((queue){self, listed[list]}, first, first + cpu->pending->counts[list]);
        cpu->runners[listed[list]] = 0;
    }
}

void cpu_catch_up(backend *self)
{
    struct command_list *s = cpu_of(self)->pending;

    if (!s || !s->open)
        return;
    if (s->counts[PANEL_LIST] > 0 && s->update_cost >= THREAD_PRODUCTS)
        parallel_pair(self, run_lists, &self);
    else
        run_lists(&self, between(0, LISTED_QUEUES), 0);
    s->open = false;
    s->runs++;
}

/* An event is passed with the next run of the lists. */
event cpu_record(queue q)
{
    const struct command_list *s = cpu_of(q.backend)->pending;

    return (event){q.id, s ? s->runs + 1 : 1};
}

void cpu_wait(queue q, event e)
{
    cpu_backend *cpu = cpu_of(q.backend);

    if (!cpu->pending && q.id == QUEUE_PANEL)
        cpu->pending = calloc(1, sizeof *cpu->pending);

    struct command_list *s = cpu->pending;
    if (s && e.serial > s->runs)
        cpu_catch_up(q.backend);
    if (s && !s->open && q.id == QUEUE_PANEL) {
        s->open = true;
        s->update_cost = 0;
        s->counts[PANEL_LIST] = s->counts[UPDATE_LIST] = 0;
    }
}

void cpu_sync(queue q)
{
    cpu_catch_up(q.backend);
}

/* Whether noting it down would cost more than overlapping it could save. */
static bool is_slight(const command *c)
{
    return c->kind != DO_STAMP && c->target.rows * c->target.cols <= THREAD_ELEMENTS;
}

/* In the units of product_cost(). */
static int64_t cost_of(const command *c)
{
    const int64_t swap_cost = THREAD_PRODUCTS / THREAD_SWAPS;

    switch (c->kind) {
    case DO_LASWP:
        return c->chosen.pivots.rows * c->target.cols * swap_cost;
    case DO_GEMM:
    case DO_HERK:
        return product_cost(c->target, c->a.cols);
    case DO_UPDATE:
        return c->l.cols * c->target.cols * swap_cost + product_cost(c->target, c->l.cols);
    default:
        return 0;
    }
}

static void submit(queue q, const command *c)
{
    struct command_list *s = cpu_of(q.backend)->pending;
    const int list = q.id == QUEUE_PANEL ? PANEL_LIST : UPDATE_LIST;

    if (s && s->open && s->counts[list] == LIST_COMMANDS)
        cpu_catch_up(q.backend);
    if (!s || !s->open || (s->counts[list] == 0 && is_slight(c))) {
        if (q.backend->status == STRIA_OK)
            execute(q, c);
        return;
    }
    s->commands[list][s->counts[list]++] = *c;
    if (list == UPDATE_LIST)
        s->update_cost += cost_of(c);
}

void cpu_queue_getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot)
{
    submit(q, &(command){DO_PANEL, a, .chosen = chosen, .zero_pivot = zero_pivot,
                         .pivoting = pivoting});
}

void cpu_queue_potrf_panel(queue q, view a, int64_t offset, view bad_pivot)
{
    submit(q, &(command){DO_POTRF, a, .offset = offset, .bad_pivot = bad_pivot});
}

void cpu_queue_laswp(queue q, view a, interchanges chosen, swap_order order)
{
    submit(q, &(command){DO_LASWP, a, .chosen = chosen, .order = order});
}

void cpu_queue_trsm(queue q, triangle t, view b)
{
    submit(q, &(command){DO_TRSM, b, .t = t});
}

void cpu_queue_gemm(queue q, view a, view b, view c, gemm_mode mode)
{
    submit(q, &(command){DO_GEMM, c, .a = a, .b = b,
                         .conjugate = {mode.conjugate_a, mode.conjugate_b}});
}

void cpu_queue_herk(queue q, view a, view c, gemm_kind kind)
{
    (void)kind;
    submit(q, &(command){DO_HERK, c, .a = a});
}

void cpu_queue_getrf_update(queue q, view l, interchanges chosen, view b)
{
    submit(q, &(command){DO_UPDATE, b, .chosen = chosen, .l = l});
}

void cpu_stamp(queue q, int64_t index)
{
    cpu_backend *cpu = cpu_of(q.backend);

    if (index >= cpu->stamp_capacity) {
        const int64_t capacity = 2 * index + 256;
        double *grown = realloc(cpu->stamps, (size_t)capacity * sizeof *grown);
        if (!grown) {
            backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "no memory for the profile");
            return;
        }
        cpu->stamps = grown;
        cpu->stamp_capacity = capacity;
    }
    submit(q, &(command){DO_STAMP, .stamp = index});
}

double cpu_stamp_seconds(backend *self, int64_t index)
{
    cpu_catch_up(self);
    return cpu_of(self)->stamps[index] - cpu_of(self)->stamps[0];
}
