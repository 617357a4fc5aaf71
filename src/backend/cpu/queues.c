/* The queues, and with them the look-ahead.
 *
 * An operation is usually finished when its call returns. But a wait on QUEUE_PANEL opens a stretch
 * in which the steps of elimination are only noted down. Nothing orders the two queues before the
 * next wait or sync, which ends the stretch: there they run side by side, and the three steps of an
 * update run as one. */
#include "backend/cpu/queues.h"

#include "backend/clock.h"
#include "backend/cpu/team.h"
#include "backend/cpu/tuning.h"

#include <stdlib.h>

typedef enum command_kind { DO_PANEL, DO_SWAP, DO_TRIANGLE, DO_PRODUCT, DO_STAMP } command_kind;

typedef struct command {
    command_kind kind;
    view target;
    union {
        struct {
            exchanges chosen;
            view zero_pivot;
            bool pivoting;
            swap_order order;
        };
        triangle t;
        struct {
            view a, b;
        };
        int64_t stamp;
    };
} command;

/* The look-ahead comes first, and so falls to the calling thread. */
enum { PANEL_LANE, UPDATE_LANE, LANE_COUNT };
static const queue_id lanes[LANE_COUNT] = {QUEUE_PANEL, QUEUE_UPDATE};

struct stretch {
    bool open;
    int64_t update_cost;
    int counts[LANE_COUNT];
    command commands[LANE_COUNT][STRETCH_COMMANDS];
};

static void execute(queue q, const command *c)
{
    switch (c->kind) {
    case DO_PANEL:
        cpu_factor_panel(q, c->target, c->chosen, c->pivoting, c->zero_pivot);
        break;
    case DO_SWAP:
        cpu_swap_rows(q, c->target, c->chosen, c->order);
        break;
    case DO_TRIANGLE:
        cpu_solve_triangle(q, c->t, c->target);
        break;
    case DO_PRODUCT:
        cpu_subtract_product(q, c->a, c->b, c->target);
        break;
    case DO_STAMP:
        cpu_of(q.backend)->stamps[c->stamp] = seconds_now();
        break;
    }
}

static bool is_same(view a, view b)
{
    return a.data == b.data && a.rows == b.rows && a.cols == b.cols &&
           a.row_stride == b.row_stride && a.col_stride == b.col_stride;
}

static bool are_an_update(const command c[3])
{
    if (c[0].kind != DO_SWAP || c[1].kind != DO_TRIANGLE || c[2].kind != DO_PRODUCT)
        return false;

    const view b = c[0].target;
    const view b1 = c[1].target;
    return c[0].order == SWAP_FORWARD && b1.rows < b.rows && is_same(b1, c[2].b) &&
           is_same(b1, rows(b, between(0, b1.rows))) &&
           is_same(c[2].target, rows(b, between(b1.rows, b.rows)));
}

static void execute_all(queue q, const command *c, const command *end)
{
    while (c < end && q.backend->status == STRIA_OK)
        if (end - c >= 3 && are_an_update(c) &&
            cpu_update(q, &(update){c[0].chosen, c[1].t, c[2].a, c[0].target}))
            c += 3;
        else
            execute(q, c++);
}

static void run_lanes(const void *shared, span range, int thread)
{
    backend *self = *(backend *const *)shared;
    cpu_backend *cpu = cpu_of(self);

    for (int64_t lane = range.begin; lane < range.end; lane++) {
        const command *first = cpu->stretch->commands[lane];

        cpu->runners[lanes[lane]] = thread;
        execute_all((queue){self, lanes[lane]}, first, first + cpu->stretch->counts[lane]);
        cpu->runners[lanes[lane]] = 0;
    }
}

void cpu_catch_up(backend *self)
{
    struct stretch *s = cpu_of(self)->stretch;

    if (!s || !s->open)
        return;
    if (s->counts[PANEL_LANE] > 0 && s->update_cost >= THREAD_PRODUCTS)
        team_run_pair(self, run_lanes, &self);
    else
        run_lanes(&self, between(0, LANE_COUNT), 0);
    s->open = false;
}

void cpu_wait(queue q, event_id event)
{
    cpu_backend *cpu = cpu_of(q.backend);

    (void)event;
    cpu_catch_up(q.backend);
    if (q.id != QUEUE_PANEL)
        return;
    if (!cpu->stretch)
        cpu->stretch = malloc(sizeof *cpu->stretch);
    if (cpu->stretch) {
        cpu->stretch->open = true;
        cpu->stretch->update_cost = 0;
        cpu->stretch->counts[PANEL_LANE] = cpu->stretch->counts[UPDATE_LANE] = 0;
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
    if (c->kind == DO_SWAP)
        return c->chosen.pivots.rows * c->target.cols * (THREAD_PRODUCTS / THREAD_SWAPS);
    return c->kind == DO_PRODUCT ? product_cost(c->target, c->a.cols) : 0;
}

static void submit(queue q, const command *c)
{
    struct stretch *s = cpu_of(q.backend)->stretch;
    const int lane = q.id == QUEUE_PANEL ? PANEL_LANE : UPDATE_LANE;

    if (s && s->open && s->counts[lane] == STRETCH_COMMANDS)
        cpu_catch_up(q.backend);
    if (!s || !s->open || (s->counts[lane] == 0 && is_slight(c))) {
        if (q.backend->status == STRIA_OK)
            execute(q, c);
        return;
    }
    s->commands[lane][s->counts[lane]++] = *c;
    if (lane == UPDATE_LANE)
        s->update_cost += cost_of(c);
}

void cpu_queue_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot)
{
    submit(q, &(command){DO_PANEL, a, .chosen = chosen, .zero_pivot = zero_pivot,
                         .pivoting = pivoting});
}

void cpu_queue_swap(queue q, view a, exchanges chosen, swap_order order)
{
    submit(q, &(command){DO_SWAP, a, .chosen = chosen, .order = order});
}

void cpu_queue_triangle(queue q, triangle t, view b)
{
    submit(q, &(command){DO_TRIANGLE, b, .t = t});
}

void cpu_queue_product(queue q, view a, view b, view c, product_kind kind)
{
    (void)kind;
    submit(q, &(command){DO_PRODUCT, c, .a = a, .b = b});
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
