/* Gaussian elimination of a column-major panel, in strips of STRIP_WIDTH columns.
 *
 * Within a strip a column takes one pass: it divides the column before by its pivot, subtracts the
 * multiples of all the columns before, and looks for the next pivot. The rest of the panel then
 * takes the strip's update as one product. */
#include "backend/cpu/kernels/gemm_tile.h"

enum {
    STRIP_WIDTH = 8 / PARTS,
    SEARCH_ROWS = 1 << 30 /* rows that a lane's integer can count */
};

/* The largest magnitude that each lane has seen, and the first row of the vector that had it. */
typedef struct search {
    vector largest;
    lane_bits row;
} search;

/* What a pass does to each row of a strip. */
typedef struct pass {
    int64_t step; /* from one column to the next */
    multiplier reciprocal;
    multiplier u[STRIP_WIDTH];
} pass;

/* Column j in `count` rows from row i of `strip`. NaN is never the largest. */
SPECIALIZED void advance(int j, const pass *p, scalar *strip, int64_t i, int64_t count, search *s)
{
    vector x = load_some(strip + i + j * p->step, count);

    UNROLLED
    for (int k = 0; k < j; k++) {
        vector l = load_some(strip + i + k * p->step, count);

        if (k == j - 1) {
            l = multiply(l, p->reciprocal);
            store_some(strip + i + k * p->step, count, l);
        }
        x = subtract_multiple(x, l, p->u[k]);
    }
    if (j > 0)
        store_some(strip + i + j * p->step, count, x);

    const vector size = magnitudes(x);
    const lane_bits larger = (size > s->largest) & first_scalars(count);
    s->largest = choose(larger, size, s->largest);
    s->row = choose_bits(larger, (lane_bits){0} + (real_bits)i, s->row);
}

SPECIALIZED int64_t first_largest(search s)
{
    vector largest = s.largest;

    UNROLLED
    for (int round = PARTS - 1; round < __builtin_ctz(LANES); round++) {
        const vector other = flip(largest, 1 << round);
        largest = choose(other > largest, other, largest);
    }

    lane_bits row = choose_bits(s.largest == largest, s.row + lane_numbers() / PARTS,
                                (lane_bits){0} + SEARCH_ROWS);
    UNROLLED
    for (int round = PARTS - 1; round < __builtin_ctz(LANES); round++) {
        const lane_bits other = (lane_bits)flip((vector)row, 1 << round);
        row = choose_bits(other < row, other, row);
    }
    return row[0];
}

SPECIALIZED int64_t pass_rows(int j, const pass *p, scalar *strip, int64_t height)
{
    search s = {broadcast(-1), {0}};
    int64_t i = 0;

    for (; i + VECTOR_SCALARS <= height; i += VECTOR_SCALARS)
        advance(j, p, strip, i, VECTOR_SCALARS, &s);
    if (i < height)
        advance(j, p, strip, i, height - i, &s);
    return first_largest(s);
}

/* u <- L^-1 x, with the unit lower triangle in the first `size` rows of a strip. */
SPECIALIZED void substitute(int size, view strip, const scalar *x, scalar *u)
{
    UNROLLED
    for (int i = 0; i < size; i++) {
        u[i] = x[i];
        UNROLLED
        for (int k = 0; k < i; k++)
            u[i] -= times(*at(strip, i, k), u[k]);
    }
}

/* Brings column j of a strip up to date, and returns the row of its pivot. */
SPECIALIZED int64_t update_column(int j, view strip, scalar reciprocal)
{
    pass p;
    scalar *x = at(strip, 0, j);
    scalar u[STRIP_WIDTH];
    int64_t best = j;

    p.step = strip.col_stride;
    p.reciprocal = multiplier_of(reciprocal);
    substitute(j, strip, x, u);
    UNROLLED
    for (int i = 0; i < j; i++) {
        x[i] = u[i];
        p.u[i] = multiplier_of(u[i]);
    }
    for (int64_t i = j; i < strip.rows; i += SEARCH_ROWS) {
        const int64_t row =
            i + pass_rows(j, &p, at(strip, i, 0), least(strip.rows - i, SEARCH_ROWS));
        best = i == j || magnitude(x[row]) > magnitude(x[best]) ? row : best;
    }
    return isnan(magnitude(x[j])) ? j : best;
}

static void factor_strip(view a, span range, interchanges chosen, bool pivoting)
{
    const view strip = stria_view(at(a, range.begin, range.begin), a.type, a.rows - range.begin,
                                  length(range), 1, a.col_stride);
    int64_t *pivots = chosen.pivots.data;
    scalar reciprocal = 1;

    UNROLLED
    for (int j = 0; j < STRIP_WIDTH; j++) {
        if (j == strip.cols)
            break;

        const int64_t k = range.begin + j;
        const int64_t best = update_column(j, strip, reciprocal);
        const int64_t row = pivoting ? range.begin + best : k;
        pivots[k] = chosen.offset + row + 1;
        UNROLLED
        for (int i = 0; i < STRIP_WIDTH; i++)
            if (i < strip.cols)
                exchange(at(strip, j, i), at(strip, row - range.begin, i));
        reciprocal = start_division(*at(a, k, k), at(a, k, k) + 1, a.rows - k - 1);
    }

    const multiplier last = multiplier_of(reciprocal);
    scalar *x = at(a, 0, range.end - 1);
    for (int64_t i = range.end; i < a.rows; i += VECTOR_SCALARS)
        store_some(x + i, a.rows - i, multiply(load_some(x + i, a.rows - i), last));
}

/* Repeats the exchanges of the strip in `range` in the panel's other columns. */
static void swap_others(view a, span range, interchanges chosen)
{
    const int64_t *pivots = (const int64_t *)chosen.pivots.data + range.begin;
    int64_t partners[STRIP_WIDTH];

    UNROLLED
    for (int i = 0; i < STRIP_WIDTH; i++)
        partners[i] = i < length(range) ? pivots[i] - chosen.offset - 1 - range.begin : i;
    for (int64_t other = 0; other < a.cols - length(range); other++) {
        scalar *x = at(a, range.begin, other < range.begin ? other : other + length(range));

        UNROLLED
        for (int i = 0; i < STRIP_WIDTH; i++)
            if (i < length(range))
                exchange(x + i, x + partners[i]);
    }
}

/* Applies the whole strip that starts at column k to the columns on its right. */
static void update_rest(view a, int64_t k)
{
    const int64_t next = k + STRIP_WIDTH;
    const view l11 = stria_view(at(a, k, k), a.type, STRIP_WIDTH, STRIP_WIDTH, 1, a.col_stride);

    for (int64_t j = next; j < a.cols; j++) {
        scalar u[STRIP_WIDTH];

        substitute(STRIP_WIDTH, l11, at(a, k, j), u);
        UNROLLED
        for (int i = 1; i < STRIP_WIDTH; i++)
            *at(a, k + i, j) = u[i];
    }
    subtract_in_place((product){at(a, next, k), at(a, k, next), at(a, next, next), a.rows - next,
                                a.cols - next, STRIP_WIDTH, a.col_stride, a.col_stride, 1,
                                .b_across = a.col_stride});
}

static void factor_strips(view a, interchanges chosen, bool pivoting)
{
    a.row_stride = 1;
    for (int64_t k = 0; k < a.cols; k += STRIP_WIDTH) {
        const span range = between(k, least(k + STRIP_WIDTH, a.cols));

        factor_strip(a, range, chosen, pivoting);
        swap_others(a, range, chosen);
        if (k + STRIP_WIDTH < a.cols)
            update_rest(a, k);
    }
}

int64_t KERNEL(getrf_panel)(view a, interchanges chosen, bool pivoting)
{
    if (!KERNEL(factor_short_panel)(a, chosen, pivoting))
        factor_strips(a, chosen, pivoting);
    for (int64_t k = 0; k < a.cols; k++)
        if (*at(a, k, k) == 0)
            return k + 1;
    return 0;
}
