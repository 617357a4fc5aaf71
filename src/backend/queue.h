/* The back end's operations as drivers call them; table.h says what each one does.
 *
 * Empty operands are skipped, and so is everything after an error. A driver therefore checks for
 * failure only before it reads a result on the host. */
#ifndef STRIA_BACKEND_QUEUE_H
#define STRIA_BACKEND_QUEUE_H

#include "backend/profiler.h"
#include "backend/table.h"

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
event record_event(queue q);
void wait_for_event(queue q, event e);
void sync_queue(queue q);

/* What is queued on `later` from now on follows all that `earlier` has so far. */
void follow(queue later, queue earlier);

/* Between host memory and the back end's. The views have one type and one order. */
void upload(queue q, view host, view to);
void download(queue q, view from, view host);
void start_download(queue q, view from, view host); /* the next sync finishes it */

void copy(queue q, view from, view to);
void copy_as(queue q, view from, view to, copy_mode mode);
void conjugate_in_place(queue q, view a);
void transpose_in_place(queue q, view a);
void set_zero(queue q, view a);
void set_identity(queue q, view a);

void getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot);
void potrf_panel(queue q, view a, int64_t offset, view bad_pivot);
void swap_rows(queue q, view a, interchanges chosen, swap_order order);
void trsm_block(queue q, triangle t, view b);
void subtract_product(queue q, view a, view b, view c, gemm_kind kind);
void subtract_product_as(queue q, view a, view b, view c, gemm_mode mode);
void subtract_adjoint_product(queue q, view a, view b, view c); /* C <- C - A^H B, as GEMM_INT8 */
void herk(queue q, view a, view c, gemm_kind kind);

/* False, and do nothing, where the operations must be queued one by one. */
bool fused_laswp_trsm(queue q, view l11, interchanges chosen, view b);
bool fused_getrf_update(queue q, view l, interchanges chosen, view b);

void geqrf_panel(queue q, view a, view t);
void keep_triangle(queue q, triangle t);

void nrm2(queue q, view a, view norms);
void mirror_lower(queue q, view a);
void sum_structure(queue q, view a, int64_t row, int64_t col, view sums);
void column_norms(queue q, view a, norm_request request);

/* A budget has no room for its scratch memory. */
static inline bool can_measure_at_once(queue q)
{
    return q.backend->ops->measure && !q.backend->budget;
}

void measure_at_once(queue q, view a, measure_request request);

/* Waits for the findings, which take the last slot of mapped memory. NULL if there are none. */
const struct small_diagnostics *gesv_small(queue q, view a, view b, view x);

void fill_random(queue q, view a);
void norm_gradient(queue q, view x, gradient_request request);

#endif
