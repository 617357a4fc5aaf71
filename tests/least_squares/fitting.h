/* Running a least-squares call in a test, and the answers to compare it with. */
#ifndef STRIA_TESTS_LEAST_SQUARES_FITTING_H
#define STRIA_TESTS_LEAST_SQUARES_FITTING_H

#include "stria/lstsq.h"
#include "support/support.h"

typedef struct fit {
    stria_status status;
    stria_lstsq_report report;
    char message[MESSAGE_SIZE];
    view x;
} fit;

/* With every argument in a random layout. It expects the inputs to stay intact. */
fit fit_with(view a, view b, stria_lstsq_options options);
fit fit_by(view a, view b, stria_lstsq_method method);

double two_norm(view column);

/* The largest |x - wanted| / |wanted| among the columns. */
double relative_error(view x, view wanted);

/* LAPACK's answer by the SVD, in double precision. Singular values below `tolerance` times the
 * largest count as zero; all of them go to `values`, unless that is NULL. */
view svd_answer(view a, view b, double tolerance, double *values);

/* The answer for an A of full rank, worked in long double. */
view exact_answer(view a, view b);

#endif
