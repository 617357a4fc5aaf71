#include "solve/least_squares/extended.h"

#include "solve/least_squares/singular_values.h"

#include <complex.h>
#include <string.h>

enum { MOST_UNKNOWNS = 256, MOST_PRODUCTS = MOST_UNKNOWNS * MOST_UNKNOWNS };

bool repays_extended_precision(const lstsq_problem *ls)
{
    return ls->m.resident && !ls->factor.pivoted && rcond_of(ls->scaled) < 1e-3 && ls->k > 0 &&
           ls->p * ls->n <= MOST_PRODUCTS / ls->k;
}

/* g <- g - conj(A^H (b - A x)), for packed complex doubles. */
static void add_rows(view a, const double complex *b, const double complex *x,
                     long double complex *g)
{
    const double complex *entries = a.data;

    for (int64_t i = 0; i < a.rows; i++) {
        long double complex r = b[i];

        for (int64_t j = 0; j < a.cols; j++)
            r -= (long double complex)entries[i + j * a.rows] * x[j];
        for (int64_t j = 0; j < a.cols; j++)
            g[j] -= entries[i + j * a.rows] * conjl(r);
    }
}

static void form_column(lstsq_problem *ls, int64_t j)
{
    const queue q = ls->q;
    const int64_t height = least(ls->block_rows, ENTRY_ROWS / ls->n);
    const view on_host = entries_on_host(q, &ls->m, column(ls->x, j));
    double complex vector[MOST_UNKNOWNS];
    long double complex g[MOST_UNKNOWNS] = {0};

    if (!on_host.data)
        return;
    memcpy(vector, on_host.data, (size_t)bytes_in(on_host));
    for (span range = {0}; next_block(q, &ls->m, height, NULL, &range);) {
        const view a = entries_on_host(q, &ls->m, block_of(q, &ls->m, range));
        const view b = entries_on_host(q, &ls->b, column(block_of(q, &ls->b, range), j));

        if (a.data && b.data)
            add_rows(a, b.data, vector, g);
    }
    for (int64_t i = 0; i < ls->n; i++)
        vector[i] = (double complex)g[i];
    store_entries(q, &ls->m, packed(vector, STRIA_COMPLEX_DOUBLE, ls->n, 1),
                  column(ls->correction, j));
}

void form_extended_gradient(lstsq_problem *ls)
{
    for (int64_t j = 0; j < ls->k; j++)
        form_column(ls, j);
}
