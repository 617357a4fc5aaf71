/* Using the factors of a QR: products with Q (ORMQR), and square solves. */
#ifndef STRIA_FACTOR_QR_APPLY_H
#define STRIA_FACTOR_QR_APPLY_H

#include "factor/qr/factor.h"

/* B <- op(Q) B, where op is plain or the conjugate transpose and B has A's rows. */
void qr_apply_q(queue q, stria_operation operation, const qr_work *qr, view b);

/* B <- op(A)^-1 B, for a square A. */
void qr_substitute(queue q, stria_operation operation, const qr_work *qr, view b);

/* H = I + V T^-H V^H, where V is `head` over `tail` and T is the lower triangle of `t`. */
typedef struct block_reflector {
    view head, tail, t;
} block_reflector;

/* The product of the reflections of some columns within one stripe. */
block_reflector reflectors_of(const qr_work *qr, span panel);

/* C <- op(H) C (LARFB). `w` is workspace with a row for each reflection, and the columns of C. */
void apply_reflectors(queue q, block_reflector h, stria_operation operation, view c, view w);

#endif
