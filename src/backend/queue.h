/* The back end's operations as drivers call them; backend.h says what each one does.
 *
 * Empty operands are skipped, and so is everything after an error. A driver therefore checks for
 * failure only before it reads a result on the host. */
#ifndef STRIA_BACKEND_QUEUE_H
#define STRIA_BACKEND_QUEUE_H

#include "backend/backend.h"
#include "backend/profiler.h"

static inline queue queue_of(backend *owner, queue_id id)
{
    return (queue){owner, id};
}

static inline bool failed(queue q)
{
    return q.backend->status != STRIA_OK;
}

/* Whether an operation is to run. If so its time starts here, and ends at finish_operation(). */
bool start_operation(queue q, bool has_work, work_kind kind);
void finish_operation(queue q);

/* Ordering goes on after an error, so that a call still joins its queues. */
void record_event(queue q, event_id event);
void wait_for_event(queue q, event_id event);
void sync_queue(queue q);

/* Between host memory and the back end's. The views have one type and one order. */
void upload(queue q, view host, view to);
void download(queue q, view from, view host);

void copy(queue q, view from, view to);
void copy_as(queue q, view from, view to, copy_mode mode);
void transpose_in_place(queue q, view a);
void set_zero(queue q, view a);
void set_identity(queue q, view a);

void factor_narrow_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot);
void swap_rows(queue q, view a, exchanges chosen, swap_order order);
void solve_small_triangle(queue q, triangle t, view b);
void subtract_product(queue q, view a, view b, view c, product_kind kind);
void column_norms(queue q, view a, norm_request request);

#endif
