/* det A = det P  det U / (det R  det C), as a sign and a logarithm, since it overflows easily. */
#include "solve/measure.h"

#include <complex.h>

void report_determinant(linear_system *s)
{
    stria_report *report = &s->report;
    const int64_t *pivots = s->pivots.host.data;
    double complex sign = 1;
    long double log_abs = 0;
    int64_t exponent = 0; /* of det R det C */

    if (report->zero_pivot) { /* which proves nothing if pivoting is off */
        report->det_sign[0] = report->det_sign[1] = s->lu.pivoting ? 0 : NAN;
        report->log_abs_det = s->lu.pivoting ? -INFINITY : NAN;
        return;
    }

    const double complex *u = fetch_vector(s, diagonal(s->lu.a));
    if (!fetch_mirror(s->q, s->pivots))
        return;
    for (int64_t k = 0; k < s->a.rows; k++) {
        const double size = cabs(u[k]);

        sign *= (pivots[k] == k + 1 ? u[k] : -u[k]) / size;
        log_abs += log(size);
        if (report->equilibrated)
            exponent += ilogb(s->row_scaling.host[k]) + ilogb(s->col_scaling.host[k]);
    }
    sign /= cabs(sign);
    report->det_sign[0] = creal(sign);
    report->det_sign[1] = is_complex(s->a.type) ? cimag(sign) : 0;
    report->log_abs_det = (double)(log_abs - (long double)exponent * logl(2));
}
