/* Blocked Householder QR (GEQRF), in the memory of one back end.
 *
 * Q is a product of min(m, n) reflections I - 2 v v^H / (v^H v). Those of one stripe are applied
 * together, as I - V S^-1 V^H, where S is the upper triangle of V^H V with half its diagonal. */
#ifndef STRIA_FACTOR_QR_FACTOR_H
#define STRIA_FACTOR_QR_FACTOR_H

#include "factor/schedule.h"

/* A factorization A = Q R. The other views lie in the workspace, and have a stripe's width in rows.
 * The factors are `a` and the workspace together. */
typedef struct qr_work {
    view a; /* m x n: A on entry; on return R, and below it the vectors v, whose 1 is left out */
    view heads;    /* for each stripe, the top of V with its ones and zeros */
    view t;        /* for each stripe, the lower triangle -S^H */
    view products; /* holds nothing between calls */
} qr_work;

/* The caller's width if it is not 0; or one that is wide enough for int8 products, if the present
 * call allows them; or else 0. */
int64_t qr_stripe_width(backend *engine, view a, int64_t asked);

/* Bytes of workspace for a matrix of this shape and type. A `stripe_width` of 0 is the default. */
int64_t qr_workspace_bytes(view a, int64_t stripe_width);

/* Lays out a workspace of that size, in the memory that holds `a`. */
qr_work qr_set_up(view a, int64_t stripe_width, void *workspace);

/* Queues the factorization; it is complete for what follows on `q`, the main queue. `options` gives
 * the progress callback. The diagonal of R is complex if A is. */
void qr_factor(queue q, const qr_work *qr, const stria_options *options);

/* det Q, which is 1 or -1. For a square A, det A is this times the product of R's diagonal. */
static inline double qr_determinant_of_q(const qr_work *qr)
{
    return least(qr->a.rows, qr->a.cols) % 2 ? -1 : 1;
}

#endif
