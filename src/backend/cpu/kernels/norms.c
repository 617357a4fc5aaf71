/* The largest and the sum of each column's weighted moduli.
 *
 * Totals are kept side by side in vectors of doubles: one for each of several columns of a
 * row-major matrix, or for each of several interleaved parts of one column. */
#include "backend/cpu/kernels/variant.h"
#include "backend/formulas.h"

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t double_bits __attribute__((vector_size(VECTOR_BYTES)));

enum { DOUBLE_LANES = VECTOR_BYTES / sizeof(double), ROWS_AT_ONCE = 4 };

typedef struct totals {
    doubles largest, sum;
} totals;

static inline double modulus(const real *x)
{
    if (!IS_COMPLEX)
        return fabs((double)x[0]);

    const double re = x[0];
    const double im = x[PARTS - 1];
    if (sizeof(real) < sizeof(double))
        return sqrt(re * re + im * im);

    /* Powers of two keep the squares in range. */
    const double size = fabs(re) + fabs(im);
    double scale = size > 0x1p500 ? 0x1p-600 : 1;
    double unscale = size > 0x1p500 ? 0x1p600 : 1;
    scale = size < 0x1p-500 ? 0x1p600 : scale;
    unscale = size < 0x1p-500 ? 0x1p-600 : unscale;
    return sqrt((re * scale) * (re * scale) + (im * scale) * (im * scale)) * unscale;
}

/* Of DOUBLE_LANES scalars. */
SPECIALIZED doubles moduli(const scalar *x)
{
    double each[DOUBLE_LANES];
    doubles all;

#pragma omp simd
    for (int i = 0; i < DOUBLE_LANES; i++)
        each[i] = modulus((const real *)(x + i));
    memcpy(&all, each, sizeof all);
    return all;
}

/* weights(i) |x(i)| for DOUBLE_LANES values of i from `first`. There may be no weights. */
SPECIALIZED doubles terms_from(const scalar *x, const double *weights, int64_t first)
{
    doubles factors;

    if (!weights)
        return moduli(x + first);
    memcpy(&factors, weights + first, sizeof factors);
    return factors * moduli(x + first);
}

/* The terms from lane `first` on, and zeros. */
SPECIALIZED doubles without_first(doubles terms, int64_t first)
{
    static const union {
        int64_t each[8];
        double_bits all;
    } lanes = {{0, 1, 2, 3, 4, 5, 6, 7}};

    return (doubles)((double_bits)terms & (lanes.all >= first));
}

SPECIALIZED doubles flip_doubles(doubles x, int distance)
{
    return (doubles)flip((vector)x, distance * (LANES / DOUBLE_LANES));
}

SPECIALIZED void merge(totals *into, totals other)
{
    const double_bits is_larger = other.largest > into->largest;

    into->largest = (doubles)(((double_bits)other.largest & is_larger) |
                              ((double_bits)into->largest & ~is_larger));
    into->sum += other.sum;
}

SPECIALIZED void take(totals *into, doubles terms)
{
    merge(into, (totals){terms, terms});
}

static double *result_at(view results, int64_t j)
{
    return (double *)results.data + j * results.row_stride;
}

/* A comparison drops a NaN, but the sum keeps it. */
SPECIALIZED void report(const norm_request *request, int64_t j, double largest, double sum)
{
    largest = isnan(sum) ? sum : largest;
    if (request->largest.data) {
        double *kept = result_at(request->largest, j);
        *kept = request->accumulate && (*kept > largest || isnan(*kept)) ? *kept : largest;
    }
    if (request->sum.data)
        *result_at(request->sum, j) = request->accumulate ? *result_at(request->sum, j) + sum : sum;
    if (request->unit_scales.data) {
        *result_at(request->unit_scales, j) = unit_scale(largest);
        *result_at(column(request->unit_scales, 1), j) = 1 / unit_scale(largest);
    }
}

static int64_t height_of(view a, int64_t j, const norm_request *request)
{
    return request->upper_only ? least(a.rows, j + 1) : a.rows;
}

static void one_by_one(view a, int64_t j, const norm_request *request)
{
    const double *weights = request->weights.data;
    double largest = 0;
    double sum = 0;

    for (int64_t i = 0; i < height_of(a, j, request); i++) {
        const double term = (weights ? weights[i] : 1) * modulus((const real *)at(a, i, j));

        largest = term > largest ? term : largest;
        sum += term;
    }
    report(request, j, largest, sum);
}

/* For a contiguous column of at least one vector. Its last vector ends where it does. */
SPECIALIZED void down_column(view a, int64_t j, const norm_request *request, const double *weights)
{
    const int64_t height = height_of(a, j, request);
    const int64_t last = height - DOUBLE_LANES;
    const scalar *x = at(a, 0, j);
    totals even = {0};
    totals odd = {0};
    int64_t i = 0;

    for (; i + DOUBLE_LANES <= last; i += 2 * (int64_t)DOUBLE_LANES) {
        take(&even, terms_from(x, weights, i));
        take(&odd, terms_from(x, weights, i + DOUBLE_LANES));
    }
    if (i <= last) {
        take(&even, terms_from(x, weights, i));
        i += DOUBLE_LANES;
    }
    take(&odd, without_first(terms_from(x, weights, last), i - last));
    merge(&even, odd);
    UNROLLED
    for (int distance = DOUBLE_LANES / 2; distance > 0; distance /= 2)
        merge(&even,
              (totals){flip_doubles(even.largest, distance), flip_doubles(even.sum, distance)});
    report(request, j, even.largest[0], even.sum[0]);
}

/* Takes `count` rows from row i into the totals of the columns from j. */
SPECIALIZED void take_rows(int count, view a, int64_t i, int64_t j, const norm_request *request,
                           totals *into)
{
    const double *weights = request->weights.data;
    totals kept = *into;

    UNROLLED
    for (int r = 0; r < count; r++) {
        const doubles terms = (weights ? weights[i + r] : 1) * moduli(at(a, i + r, 0) + j);

        take(&kept, request->upper_only ? without_first(terms, i + r - j) : terms);
    }
    *into = kept;
}

/* For contiguous rows of at least one vector. The last vector ends where they do. */
static void along_rows(view a, span range, const norm_request *request)
{
    const int64_t height = height_of(a, range.end - 1, request);
    const int64_t vectors = pieces(length(range), DOUBLE_LANES);
    const int64_t last = a.cols - DOUBLE_LANES;
    totals found[NORM_COLUMNS / DOUBLE_LANES];
    int64_t i = 0;

    memset(found, 0, (size_t)vectors * sizeof *found);
    for (; i + ROWS_AT_ONCE <= height; i += ROWS_AT_ONCE)
        for (int64_t v = 0; v < vectors; v++)
            take_rows(ROWS_AT_ONCE, a, i, least(range.begin + v * DOUBLE_LANES, last), request,
                      found + v);
    for (; i < height; i++)
        for (int64_t v = 0; v < vectors; v++)
            take_rows(1, a, i, least(range.begin + v * DOUBLE_LANES, last), request, found + v);
    for (int64_t j = range.begin; j < range.end; j++) {
        const int64_t v = (j - range.begin) / DOUBLE_LANES;
        const int64_t lane = j - least(range.begin + v * DOUBLE_LANES, last);

        report(request, j, found[v].largest[lane], found[v].sum[lane]);
    }
}

void KERNEL(column_norms)(view a, span range, const norm_request *request)
{
    if (a.row_stride != 1 && a.col_stride == 1 && a.cols >= DOUBLE_LANES) {
        for (int64_t j = range.begin; j < range.end; j += NORM_COLUMNS)
            along_rows(a, between(j, least(j + NORM_COLUMNS, range.end)), request);
        return;
    }
    for (int64_t j = range.begin; j < range.end; j++)
        if (a.row_stride != 1 || height_of(a, j, request) < DOUBLE_LANES)
            one_by_one(a, j, request);
        else if (request->weights.data)
            down_column(a, j, request, request->weights.data);
        else
            down_column(a, j, request, NULL);
}
