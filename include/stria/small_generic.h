/* The functions of <stria/small.h>, for the element type STRIA_T_. Include that header, not this.
 *
 * On a GPU an index known only at run time would push a whole array out of registers. So every loop
 * has constant bounds, and rows are exchanged by selecting. */
#ifdef STRIA_T_

/* Real numbers in an element: 1 or 2. */
#define STRIA_PARTS_ (sizeof(STRIA_T_) == 2 * sizeof(STRIA_REAL_) ? 2 : 1)

/* ---- Arithmetic ---- */

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): a real type has no use for imaginary parts */

STRIA_GENERIC_ STRIA_REAL_ STRIA_NAME_(re_)(STRIA_T_ x)
{
    return ((const STRIA_REAL_ *)&x)[0];
}

STRIA_GENERIC_ STRIA_REAL_ STRIA_NAME_(im_)(STRIA_T_ x)
{
    return STRIA_PARTS_ == 1 ? 0 : ((const STRIA_REAL_ *)&x)[STRIA_PARTS_ - 1];
}

/* `x` with its parts replaced. A real one drops `im`. */
STRIA_GENERIC_ STRIA_T_ STRIA_NAME_(with_)(STRIA_T_ x, STRIA_REAL_ re, STRIA_REAL_ im)
{
    ((STRIA_REAL_ *)&x)[STRIA_PARTS_ - 1] = im;
    ((STRIA_REAL_ *)&x)[0] = re;
    return x;
}

/* |re| + |im|, by which pivots are ranked. */
STRIA_GENERIC_ STRIA_REAL_ STRIA_NAME_(size_)(STRIA_T_ x)
{
#ifdef __CUDA_ARCH__
    const STRIA_REAL_ re = fabs(STRIA_NAME_(re_)(x));
    const STRIA_REAL_ im = fabs(STRIA_NAME_(im_)(x));
#else
    const STRIA_REAL_ re = (STRIA_REAL_)__builtin_fabs((double)STRIA_NAME_(re_)(x));
    const STRIA_REAL_ im = (STRIA_REAL_)__builtin_fabs((double)STRIA_NAME_(im_)(x));
#endif
    return STRIA_PARTS_ == 1 ? re : re + im;
}

/* Whether all of x[0], x[step], ... are finite: only then is zero times each of them zero. */
STRIA_GENERIC_ int STRIA_NAME_(are_finite_)(int count, const STRIA_T_ *x, int step)
{
    STRIA_REAL_ sum = 0;

    STRIA_UNROLL_
    for (int i = 0; i < count * step; i += step)
        sum += 0 * STRIA_NAME_(re_)(x[i]) + 0 * STRIA_NAME_(im_)(x[i]);
    return sum == 0 ? 1 : 0;
}

/* c - a b */
STRIA_GENERIC_ STRIA_T_ STRIA_NAME_(minus_product_)(STRIA_T_ c, STRIA_T_ a, STRIA_T_ b)
{
    const STRIA_REAL_ re = STRIA_NAME_(re_)(c) - STRIA_NAME_(re_)(a) * STRIA_NAME_(re_)(b);
    const STRIA_REAL_ im = STRIA_NAME_(im_)(c) - STRIA_NAME_(re_)(a) * STRIA_NAME_(im_)(b);

    if (STRIA_PARTS_ == 1)
        return STRIA_NAME_(with_)(c, re, 0);
    return STRIA_NAME_(with_)(c, re + STRIA_NAME_(im_)(a) * STRIA_NAME_(im_)(b),
                              im - STRIA_NAME_(im_)(a) * STRIA_NAME_(re_)(b));
}

/* x / d, or x if d is zero. It multiplies by a reciprocal, which the compiler shares among the
 * quotients of one d. Both are first scaled if that reciprocal would leave the range. */
STRIA_GENERIC_ STRIA_T_ STRIA_NAME_(quotient_)(STRIA_T_ x, STRIA_T_ d)
{
    const STRIA_REAL_ two_to_60 = 1152921504606846976.0F;
    const STRIA_REAL_ size = STRIA_NAME_(size_)(d);
    const STRIA_REAL_ raised = size < (STRIA_REAL_)1e-30 && size > 0 ? two_to_60 : 1;
    const STRIA_REAL_ scale = size > (STRIA_REAL_)1e30 ? 1 / two_to_60 : raised;
    const STRIA_REAL_ x_re = STRIA_NAME_(re_)(x) * scale;
    const STRIA_REAL_ x_im = STRIA_NAME_(im_)(x) * scale;
    const STRIA_REAL_ d_re = size == 0 ? 1 : STRIA_NAME_(re_)(d) * scale;
    const STRIA_REAL_ d_im = STRIA_NAME_(im_)(d) * scale;

    if (STRIA_PARTS_ == 1)
        return STRIA_NAME_(with_)(x, x_re * (1 / d_re), 0);

    /* Smith's rule, which squares nothing: 1 / (p + iq) = (1 - ir) / (p + qr), for r = q / p. */
    const int is_flat = 2 * STRIA_NAME_(size_)(STRIA_NAME_(with_)(d, d_im, 0)) <= size * scale;
    const STRIA_REAL_ p = is_flat ? d_re : d_im;
    const STRIA_REAL_ q = is_flat ? d_im : d_re;
    const STRIA_REAL_ r = q / p;
    const STRIA_REAL_ w = 1 / (p + q * r);
    const STRIA_REAL_ re = is_flat ? w : r * w;
    const STRIA_REAL_ im = is_flat ? -r * w : -w;
    return STRIA_NAME_(with_)(x, x_re * re - x_im * im, x_re * im + x_im * re);
}

/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

/* ---- Elimination ---- */

/* The row, from k on, of the first largest entry in column k. */
STRIA_GENERIC_ int STRIA_NAME_(pivot_row_)(int n, const STRIA_T_ *a, int k)
{
    STRIA_REAL_ largest = STRIA_NAME_(size_)(a[k * n + k]);
    int row = k;

    STRIA_UNROLL_
    for (int i = k + 1; i < n; i++) {
        const STRIA_REAL_ size = STRIA_NAME_(size_)(a[i * n + k]);
        row = size > largest ? i : row;
        largest = size > largest ? size : largest;
    }
    return row;
}

STRIA_GENERIC_ void STRIA_NAME_(exchange_if_)(int wanted, STRIA_T_ *x, STRIA_T_ *y)
{
    const STRIA_REAL_ x_re = STRIA_NAME_(re_)(*x);
    const STRIA_REAL_ x_im = STRIA_NAME_(im_)(*x);
    const STRIA_REAL_ y_re = STRIA_NAME_(re_)(*y);
    const STRIA_REAL_ y_im = STRIA_NAME_(im_)(*y);

    *x = STRIA_NAME_(with_)(*x, wanted ? y_re : x_re, wanted ? y_im : x_im);
    *y = STRIA_NAME_(with_)(*y, wanted ? x_re : y_re, wanted ? x_im : y_im);
}

/* Exchanges entries k and `other`, which is not before it, of the n that lie `step` apart. */
STRIA_GENERIC_ void STRIA_NAME_(exchange_)(int n, STRIA_T_ *x, int step, int k, int other)
{
    const int first = k * step;
    const int second = other * step;

    if (!STRIA_IN_REGISTERS_(n)) {
        STRIA_NAME_(exchange_if_)(1, &x[first], &x[second]);
        return;
    }
    STRIA_UNROLL_
    for (int i = k + 1; i < n; i++) {
        const int candidate = i * step;
        STRIA_NAME_(exchange_if_)(i == other, &x[first], &x[candidate]);
    }
}

STRIA_GENERIC_ void STRIA_NAME_(exchange_rows_)(int n, STRIA_T_ *a, int k, int other)
{
    STRIA_UNROLL_
    for (int j = 0; j < n; j++)
        STRIA_NAME_(exchange_)(n, a + j, n, k, other);
}

/* Step k of the elimination, whose pivot is in place: L21 <- A21 / a11, A22 <- A22 - L21 A12. */
STRIA_GENERIC_ void STRIA_NAME_(eliminate_)(int n, STRIA_T_ *a, int k)
{
    const STRIA_T_ pivot = a[k * n + k];

    STRIA_UNROLL_
    for (int i = k + 1; i < n; i++) {
        const STRIA_T_ l = STRIA_NAME_(quotient_)(a[i * n + k], pivot);
        a[i * n + k] = l;
        STRIA_UNROLL_
        for (int j = k + 1; j < n; j++)
            a[i * n + j] = STRIA_NAME_(minus_product_)(a[i * n + j], l, a[k * n + j]);
    }
}

/* The result so far, given the pivot of column k. Elimination spreads a NaN or an Inf until it is a
 * pivot, so no other entry needs checking. */
STRIA_GENERIC_ int STRIA_NAME_(judge_)(int result, int k, STRIA_T_ pivot)
{
    if (!STRIA_NAME_(are_finite_)(1, &pivot, 1))
        return STRIA_SMALL_NON_FINITE;
    return result == 0 && STRIA_NAME_(size_)(pivot) == 0 ? k + 1 : result;
}

/* The result, given the `count` elements of the answer too. */
STRIA_GENERIC_ int STRIA_NAME_(judge_answer_)(int result, int count, const STRIA_T_ *x)
{
    return result == 0 && !STRIA_NAME_(are_finite_)(count, x, 1) ? STRIA_SMALL_NON_FINITE : result;
}

/* Step k of b <- L^-1 b. */
STRIA_GENERIC_ void STRIA_NAME_(forward_step_)(int n, const STRIA_T_ *lu, STRIA_T_ *b, int k)
{
    STRIA_UNROLL_
    for (int i = k + 1; i < n; i++)
        b[i] = STRIA_NAME_(minus_product_)(b[i], lu[i * n + k], b[k]);
}

/* b <- U^-1 b */
STRIA_GENERIC_ void STRIA_NAME_(backward_)(int n, const STRIA_T_ *lu, STRIA_T_ *b)
{
    STRIA_UNROLL_
    for (int k = n - 1; k >= 0; k--) {
        b[k] = STRIA_NAME_(quotient_)(b[k], lu[k * n + k]);
        STRIA_UNROLL_
        for (int i = 0; i < k; i++)
            b[i] = STRIA_NAME_(minus_product_)(b[i], lu[i * n + k], b[k]);
    }
}

/* Brings the pivot of column k into place, eliminates below it, and returns the row it was in. */
STRIA_GENERIC_ int STRIA_NAME_(step_)(int n, STRIA_T_ *a, int k, int pivoting)
{
    const int row = pivoting ? STRIA_NAME_(pivot_row_)(n, a, k) : k;

    STRIA_NAME_(exchange_rows_)(n, a, k, row);
    STRIA_NAME_(eliminate_)(n, a, k);
    return row;
}

STRIA_GENERIC_ int STRIA_NAME_(factor_)(int n, STRIA_T_ *a, int *pivots, int pivoting)
{
    int result = 0;

    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        const int row = STRIA_NAME_(step_)(n, a, k, pivoting);
        if (pivots)
            pivots[k] = row + 1;
        result = STRIA_NAME_(judge_)(result, k, a[k * n + k]);
    }
    return result;
}

STRIA_GENERIC_ int STRIA_NAME_(factor)(int n, STRIA_T_ *a, int *pivots)
{
    return STRIA_NAME_(factor_)(n, a, pivots, pivots ? 1 : 0);
}

STRIA_GENERIC_ void STRIA_NAME_(substitute)(int n, const STRIA_T_ *lu, const int *pivots,
                                            STRIA_T_ *b)
{
    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++)
        STRIA_NAME_(exchange_)(n, b, 1, k, pivots ? pivots[k] - 1 : k);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++)
        STRIA_NAME_(forward_step_)(n, lu, b, k);
    STRIA_NAME_(backward_)(n, lu, b);
}

/* b <- A^-T b = P^T L^-T U^-T b */
STRIA_GENERIC_ void STRIA_NAME_(substitute_transposed_)(int n, const STRIA_T_ *lu,
                                                        const int *pivots, STRIA_T_ *b)
{
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        b[k] = STRIA_NAME_(quotient_)(b[k], lu[k * n + k]);
        STRIA_UNROLL_
        for (int i = k + 1; i < n; i++)
            b[i] = STRIA_NAME_(minus_product_)(b[i], lu[k * n + i], b[k]);
    }
    STRIA_UNROLL_
    for (int k = n - 1; k >= 0; k--) {
        STRIA_UNROLL_
        for (int i = 0; i < k; i++)
            b[i] = STRIA_NAME_(minus_product_)(b[i], lu[k * n + i], b[k]);
        STRIA_NAME_(exchange_)(n, b, 1, k, pivots[k] - 1);
    }
}

STRIA_GENERIC_ int STRIA_NAME_(solve)(int n, STRIA_T_ *a, STRIA_T_ *b)
{
    int result = 0;

    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        STRIA_NAME_(exchange_)(n, b, 1, k, STRIA_NAME_(step_)(n, a, k, 1));
        STRIA_NAME_(forward_step_)(n, a, b, k);
        result = STRIA_NAME_(judge_)(result, k, a[k * n + k]);
    }
    STRIA_NAME_(backward_)(n, a, b);
    return STRIA_NAME_(judge_answer_)(result, n, b);
}

/* Step k of Gauss-Jordan elimination. Column k of the inverse takes the place of the one that the
 * step turns into a unit vector. */
STRIA_GENERIC_ void STRIA_NAME_(sweep_)(int n, STRIA_T_ *a, int k)
{
    const STRIA_T_ pivot = a[k * n + k];

    a[k * n + k] = STRIA_NAME_(with_)(pivot, 1, 0);
    STRIA_UNROLL_
    for (int i = 0; i < n; i++) {
        if (i == k)
            continue;
        const STRIA_T_ l = STRIA_NAME_(quotient_)(a[i * n + k], pivot);
        a[i * n + k] = STRIA_NAME_(with_)(pivot, 0, 0);
        STRIA_UNROLL_
        for (int j = 0; j < n; j++)
            a[i * n + j] = STRIA_NAME_(minus_product_)(a[i * n + j], l, a[k * n + j]);
    }
    STRIA_UNROLL_
    for (int j = 0; j < n; j++)
        a[k * n + j] = STRIA_NAME_(quotient_)(a[k * n + j], pivot);
}

STRIA_GENERIC_ int STRIA_NAME_(inverse)(int n, STRIA_T_ *a, int *work)
{
    int result = 0;

    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        work[k] = STRIA_NAME_(pivot_row_)(n, a, k);
        STRIA_NAME_(exchange_rows_)(n, a, k, work[k]);
        result = STRIA_NAME_(judge_)(result, k, a[k * n + k]);
        STRIA_NAME_(sweep_)(n, a, k);
    }

    /* A^-1 = (P A)^-1 P: the exchanges of rows come back as exchanges of columns, last first. */
    STRIA_UNROLL_
    for (int k = n - 1; k >= 0; k--) {
        STRIA_UNROLL_
        for (int row = 0; row < n * n; row += n)
            STRIA_NAME_(exchange_)(n, a + row, 1, k, work[k]);
    }
    return STRIA_NAME_(judge_answer_)(result, n * n, a);
}

/* ---- Cholesky ---- */

STRIA_GENERIC_ STRIA_T_ STRIA_NAME_(conjugate_)(STRIA_T_ x)
{
    return STRIA_NAME_(with_)(x, STRIA_NAME_(re_)(x), -STRIA_NAME_(im_)(x));
}

STRIA_GENERIC_ STRIA_T_ STRIA_NAME_(scaled_)(STRIA_T_ x, STRIA_REAL_ factor)
{
    return STRIA_NAME_(with_)(x, STRIA_NAME_(re_)(x) * factor, STRIA_NAME_(im_)(x) * factor);
}

/* NaN or Inf anywhere in a row reaches its pivot. */
STRIA_GENERIC_ int STRIA_NAME_(cholesky)(int n, STRIA_T_ *a)
{
    int result = 0;

    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        const STRIA_REAL_ pivot = STRIA_NAME_(re_)(a[k * n + k]);
#ifdef __CUDA_ARCH__
        const STRIA_REAL_ root = sqrt(pivot);
#else
        const STRIA_REAL_ root = (STRIA_REAL_)__builtin_sqrt((double)pivot);
#endif
        const int fault = 0 * pivot != 0 ? (int)STRIA_SMALL_NON_FINITE : (pivot > 0 ? 0 : k + 1);

        result = result ? result : fault;
        a[k * n + k] = STRIA_NAME_(with_)(a[k * n + k], root, 0);
        STRIA_UNROLL_
        for (int i = k + 1; i < n; i++) {
            a[i * n + k] = STRIA_NAME_(scaled_)(a[i * n + k], 1 / root);
            STRIA_UNROLL_
            for (int j = k + 1; j <= i; j++)
                a[i * n + j] = STRIA_NAME_(minus_product_)(a[i * n + j], a[i * n + k],
                                                           STRIA_NAME_(conjugate_)(a[j * n + k]));
        }
    }
    return result;
}

STRIA_GENERIC_ void STRIA_NAME_(cholesky_solve)(int n, const STRIA_T_ *l, STRIA_T_ *b)
{
    n = stria_small_bound_(n);
    STRIA_UNROLL_
    for (int k = 0; k < n; k++) {
        b[k] = STRIA_NAME_(scaled_)(b[k], 1 / STRIA_NAME_(re_)(l[k * n + k]));
        STRIA_UNROLL_
        for (int i = k + 1; i < n; i++)
            b[i] = STRIA_NAME_(minus_product_)(b[i], l[i * n + k], b[k]);
    }
    STRIA_UNROLL_
    for (int k = n - 1; k >= 0; k--) {
        b[k] = STRIA_NAME_(scaled_)(b[k], 1 / STRIA_NAME_(re_)(l[k * n + k]));
        STRIA_UNROLL_
        for (int i = 0; i < k; i++)
            b[i] = STRIA_NAME_(minus_product_)(b[i], STRIA_NAME_(conjugate_)(l[k * n + i]), b[k]);
    }
}

/* ---- Newton's method, for real types ---- */

/* The largest |x_i|, or NaN if any is not finite. */
STRIA_GENERIC_ STRIA_REAL_ STRIA_NAME_(largest_)(int n, const STRIA_T_ *x)
{
    STRIA_REAL_ largest = 0;
    STRIA_REAL_ poison = 0;

    STRIA_UNROLL_
    for (int i = 0; i < n; i++) {
        const STRIA_REAL_ size = STRIA_NAME_(size_)(x[i]);
        largest = size > largest ? size : largest;
        poison += 0 * size;
    }
    return largest + poison;
}

/* x <- from - fraction * step, kept within the bounds. */
STRIA_GENERIC_ void STRIA_NAME_(move_)(int n, STRIA_T_ *x, const STRIA_T_ *from,
                                       STRIA_REAL_ fraction, const STRIA_T_ *step,
                                       const stria_newton_options *options)
{
    STRIA_UNROLL_
    for (int i = 0; i < n; i++) {
        STRIA_REAL_ to = STRIA_NAME_(re_)(from[i]);
        if (fraction > 0)
            to -= fraction * STRIA_NAME_(re_)(step[i]);
        if (options->lower && to < (STRIA_REAL_)options->lower[i])
            to = (STRIA_REAL_)options->lower[i];
        if (options->upper && to > (STRIA_REAL_)options->upper[i])
            to = (STRIA_REAL_)options->upper[i];
        x[i] = to;
    }
}

/* Near an infinite slope, as that of log x at a tiny x, a step is small though the root is far. So
 * one that more than doubles an x_i is not negligible, if it is to be `wary`. */
STRIA_GENERIC_ int STRIA_NAME_(is_negligible_)(int n, const STRIA_T_ *step, const STRIA_T_ *x,
                                               int wary, const stria_newton_options *options)
{
    const int is_single = sizeof(STRIA_REAL_) == 4;
    STRIA_REAL_ relative = (STRIA_REAL_)options->relative_tolerance;
    STRIA_REAL_ absolute = (STRIA_REAL_)options->absolute_tolerance;
    int negligible = 1;

    if (relative == 0)
        relative = (STRIA_REAL_)(is_single ? 1e-4 : 1e-8);
    if (absolute == 0)
        absolute = (STRIA_REAL_)(is_single ? 1e-6 : 2e-15) * STRIA_NAME_(largest_)(n, x);
    STRIA_UNROLL_
    for (int i = 0; i < n; i++) {
        const STRIA_REAL_ size = STRIA_NAME_(size_)(x[i]);

        if (!(STRIA_NAME_(size_)(step[i]) <= absolute + relative * size) ||
            (wary && STRIA_NAME_(size_)(x[i] - step[i]) > 2 * size))
            negligible = 0;
    }
    return negligible;
}

/* Moves x along the step, halving it until Armijo's condition holds, and returns the new residual.
 * If it never holds, x and the residual stay as they were. */
STRIA_GENERIC_CALLER_ STRIA_REAL_ STRIA_NAME_(search_)(int n, STRIA_FUNCTION_(function), void *data,
                                                       STRIA_T_ *x, STRIA_T_ *work,
                                                       STRIA_REAL_ residual,
                                                       const stria_newton_options *options)
{
    STRIA_T_ *const f = work;
    STRIA_T_ *const step = f + n;
    STRIA_T_ *const start = step + n;
    STRIA_T_ *const jacobian = start + n;
    STRIA_REAL_ fraction = 1;

    STRIA_NAME_(move_)(n, start, x, 0, step, options);
    for (int left = options->max_halvings > 0 ? options->max_halvings : 30; left >= 0; left--) {
        STRIA_NAME_(move_)(n, x, start, fraction, step, options);
        function(x, f, jacobian, data);

        const STRIA_REAL_ reached = STRIA_NAME_(largest_)(n, f);
        if (reached < (1 - (STRIA_REAL_)1e-4 * fraction) * residual)
            return reached;
        fraction /= 2;
    }
    STRIA_NAME_(move_)(n, x, start, 0, step, options);
    return residual;
}

/* One iteration from x, where `work` holds f and the Jacobian. While there is more to do, the
 * status is that of running out of iterations. */
STRIA_GENERIC_CALLER_ stria_newton_status STRIA_NAME_(iterate_)(int n, STRIA_FUNCTION_(function),
                                                                void *data, STRIA_T_ *x,
                                                                STRIA_T_ *work, double *residual,
                                                                const stria_newton_options *options)
{
    STRIA_T_ *const step = work + n;
    STRIA_T_ *const jacobian = step + n + n;
    const STRIA_REAL_ before = (STRIA_REAL_)*residual;

    STRIA_UNROLL_
    for (int i = 0; i < n; i++)
        step[i] = work[i];

    const int solved = STRIA_NAME_(solve)(n, jacobian, step);
    if (solved != 0)
        return solved > 0 ? STRIA_NEWTON_SINGULAR : STRIA_NEWTON_NON_FINITE;
    if (STRIA_NAME_(is_negligible_)(n, step, x, 1, options)) {
        STRIA_NAME_(move_)(n, x, x, 1, step, options);
        return STRIA_NEWTON_CONVERGED;
    }
    *residual = (double)STRIA_NAME_(search_)(n, function, data, x, work, before, options);
    if (*residual < (double)before)
        return *residual == 0 ? STRIA_NEWTON_CONVERGED : STRIA_NEWTON_ITERATION_LIMIT;

    /* Noise round a root at zero may double an x_i too, but such a step does not help. */
    return STRIA_NAME_(is_negligible_)(n, step, x, 0, options) ? STRIA_NEWTON_CONVERGED
                                                               : STRIA_NEWTON_STALLED;
}

STRIA_GENERIC_CALLER_ stria_newton_result STRIA_NAME_(newton)(int n, STRIA_FUNCTION_(function),
                                                              void *data, STRIA_T_ *x,
                                                              STRIA_T_ *work,
                                                              const stria_newton_options *options)
{
    stria_newton_options chosen = {0, 0, 0, 0, 0, 0};
    stria_newton_result result = {STRIA_NEWTON_ITERATION_LIMIT, 0, 0};

    n = stria_small_bound_(n);
    if (options)
        chosen = *options;
    STRIA_NAME_(move_)(n, x, x, 0, x, &chosen);
    function(x, work, work + n + n + n, data);
    result.residual = (double)(STRIA_NAME_(largest_)(n, work) + 0 * STRIA_NAME_(largest_)(n, x));
    if (!(result.residual > 0))
        result.status = result.residual == 0 ? STRIA_NEWTON_CONVERGED : STRIA_NEWTON_NON_FINITE;

    const int limit = chosen.max_iterations > 0 ? chosen.max_iterations : 50;
    while (result.status == STRIA_NEWTON_ITERATION_LIMIT && result.iterations < limit) {
        result.status =
            STRIA_NAME_(iterate_)(n, function, data, x, work, &result.residual, &chosen);
        result.iterations++;
    }
    return result;
}

#undef STRIA_PARTS_
#undef STRIA_NAME_
#undef STRIA_REAL_
#undef STRIA_T_

#endif
