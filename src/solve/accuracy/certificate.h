/* Whether the factors resolve the matrix, tested against the matrix itself, and its condition. */
#ifndef STRIA_SOLVE_ACCURACY_CERTIFICATE_H
#define STRIA_SOLVE_ACCURACY_CERTIFICATE_H

#include "backend/small_system.h"
#include "solve/accuracy/estimate.h"

/* Random vectors that probe the factors, and the columns of n rows that the work takes. */
enum {
    PROBES = 2 * ESTIMATOR_WIDTH,
    CERTIFICATE_COLUMNS = MOST_ESTIMATES * ESTIMATOR_WIDTH + 4 * PROBES
};

/* A test that is under way. */
typedef struct certification {
    estimator estimator;
    bool with_estimates;
    bool is_exact;    /* the probes are the identity, so the norms need no estimate */
    view probes;      /* W, and then its residuals */
    view images;      /* the factors' solution for them */
    event has_images; /* of the first step */
    mirror results;
    int steps; /* that have been queued */
} certification;

/* Knows nothing. */
certificate no_certificate(void);

/* Queues the test on the side queue. Without estimates it finds only the trial error, and without
 * the matrix only the estimates. */
certification start_certificate(scaled_system *s, bool with_estimates);

/* Waits for the test, goes on with it if it is undecided, and fills `s->certificate`. */
void finish_certificate(scaled_system *s, certification *test);

/* From a first step that the back end took by itself, for a matrix that is not scaled. */
_Static_assert((int)PROBES == (int)SMALL_PROBES, "it takes the same probes");
void certify_from_probes(scaled_system *s, const small_column probes[PROBES]);

/* For unstable factors that must serve all the same: tests and estimates with refined solves. */
void certify_by_refinement(scaled_system *s);

/* Whether the factors are those of a matrix within rounding of S. */
bool are_factors_stable(const scaled_system *s);

#endif
