/* Right-looking Householder QR over stripes of columns, on the look-ahead schedule. A stripe is
 * factored by halves, as Elmroth and Gustavson do, so that nearly all its work is in products. */
#include "factor/qr/factor.h"

#include "backend/buffer.h"
#include "backend/queue.h"
#include "factor/qr/apply.h"
#include "factor/trsm.h"

/* A stripe has one width throughout, so that the workspace depends only on the shape. */
enum { QR_STRIPE = 128, QR_WIDE_STRIPE = 256, QR_WIDE_STRIPE_FROM = 3072 };

static int64_t width_for(view a, int64_t stripe_width)
{
    const int64_t steps = least(a.rows, a.cols);

    if (!stripe_width)
        stripe_width = steps >= QR_WIDE_STRIPE_FROM ? QR_WIDE_STRIPE : QR_STRIPE;
    return greatest(least(stripe_width, steps), 1);
}

/* The workspace grows with the width, and no plan has counted on that. */
int64_t qr_stripe_width(backend *engine, view a, int64_t asked)
{
    const int64_t width = asked || engine->budget ? 0 : narrower_int8_stripe(engine, a);

    return width && 2 * qr_workspace_bytes(a, width) <= available_bytes(engine) ? width : asked;
}

/* Of each of the workspace's three parts. */
static int64_t columns_for(view a)
{
    return round_up(greatest(a.cols, 1), QR_STRIPE);
}

int64_t qr_workspace_bytes(view a, int64_t stripe_width)
{
    return 3 * width_for(a, stripe_width) * columns_for(a) * element_size(a);
}

qr_work qr_set_up(view a, int64_t stripe_width, void *workspace)
{
    const int64_t width = width_for(a, stripe_width);
    const int64_t part = columns_for(a);
    const view all = is_column_major(a) ? packed(workspace, a.type, width, 3 * part)
                                        : transposed(packed(workspace, a.type, 3 * part, width));

    return (qr_work){a, .heads = columns(all, between(0, part)),
                     .t = columns(all, between(part, 2 * part)),
                     .products = columns(all, between(2 * part, 3 * part))};
}

static void update_columns(const qr_work *qr, queue q, span panel, span range)
{
    apply_reflectors(q, reflectors_of(qr, panel), STRIA_CONJUGATE_TRANSPOSE,
                     block(qr->a, between(panel.begin, qr->a.rows), range),
                     block(qr->products, between(0, length(panel)), range));
}

/* T21 <- -V2^H V1, which joins the reflectors of two halves. */
static void join_halves(const qr_work *qr, queue q, span left, span right)
{
    const block_reflector both = reflectors_of(qr, between(left.begin, right.end));
    const span first = between(0, length(left));
    const span second = between(first.end, both.t.rows);
    const view t21 = block(both.t, second, first);

    set_zero(q, t21);
    subtract_adjoint_product(q, block(both.head, second, second), block(qr->a, right, left), t21);
    subtract_adjoint_product(q, columns(both.tail, second), columns(both.tail, first), t21);
}

static void factor_panel(const qr_work *qr, queue q, span panel)
{
    const block_reflector h = reflectors_of(qr, panel);
    const int64_t narrow = q.backend->ops->geqrf_width;

    if (length(panel) <= narrow) {
        geqrf_panel(q, block(qr->a, between(panel.begin, qr->a.rows), panel), h.t);
    } else {
        const span left = between(panel.begin, panel.begin + first_half(length(panel), narrow));
        const span right = between(left.end, panel.end);

        factor_panel(qr, q, left);
        update_columns(qr, q, left, right);
        factor_panel(qr, q, right);
        join_halves(qr, q, left, right);
    }
    copy(q, block(qr->a, panel, panel), h.head);
    keep_triangle(q, (triangle){h.head, .unit = true});
}

static void factor_stripe(const schedule *s, queue q, span panel)
{
    factor_panel(s->factorization, q, panel);
}

static void update_stripes(const schedule *s, queue q, span panel, span range)
{
    update_columns(s->factorization, q, panel, range);
}

void qr_factor(queue q, const qr_work *qr, const stria_options *options)
{
    factor_with_look_ahead(q, &(schedule){.a = qr->a,
                                          .policy = {qr->t.rows, .gemm = GEMM_INT8},
                                          .options = options,
                                          .factor_panel = factor_stripe,
                                          .update_columns = update_stripes,
                                          .factorization = qr});
}
