/* Gaussian elimination of a panel so short that its time goes to waiting, not to arithmetic.
 *
 * It works on a copy whose rows are renumbered and never moved. Every pass then covers the same
 * whole vectors, and none has to wait for a scalar to reach the cache. An entry of U goes home as
 * soon as it is known, and L at the end. A pivot's row goes on being eliminated with the others: it
 * cancels down to rounding errors, which nothing uses. */
#include "backend/cpu/kernels/variant.h"

enum {
    STRIP_WIDTH = 4,
    STEP = SHORT_PANEL_ROWS, /* from one column of the copy to the next */
    PAIR = 2 * VECTOR_SCALARS,
    ROW_MASK = SHORT_PANEL_ROWS - 1,
    KEY_SHIFT = 8 * (sizeof(real) - sizeof(int))
};

typedef struct panel {
    view home;
    scalar *copy;           /* with zeros up to `height`, and up to a whole strip */
    int64_t height;         /* whole pairs of vectors */
    int *row_at, *place_of; /* between the copy's rows and their places after the exchanges */
} panel;

/* A key is one word: the leading bits of a magnitude, and then its row, counted up or down. If the
 * greatest keys of both kinds name the same row, no other row comes near it. */
typedef struct search {
    words up, down;
    lane_bits rows;
} search;

SPECIALIZED scalar *column_of(const panel *p, int64_t j)
{
    return p->copy + j * STEP;
}

SPECIALIZED search new_search(void)
{
    return (search){.rows = lane_numbers() / PARTS << KEY_SHIFT};
}

/* Takes the column's next vector. */
SPECIALIZED void consider(search *s, vector x)
{
    const real_bits leading = (real_bits)(INT32_MAX - ROW_MASK) << KEY_SHIFT;
    const lane_bits key = ((lane_bits)magnitudes(x) & leading) | s->rows;

    s->up = greater_words(s->up, (words)key);
    s->down = greater_words(s->down, (words)(key ^ (real_bits)ROW_MASK << KEY_SHIFT));
    s->rows += (real_bits)VECTOR_SCALARS << KEY_SHIFT;
}

SPECIALIZED int row_of_greatest(words keys)
{
    UNROLLED
    for (int round = PARTS - 1; round < __builtin_ctz(LANES); round++)
        keys = greater_words(keys, (words)flip((vector)keys, 1 << round));
    return (int)(((lane_bits)keys)[0] >> KEY_SHIFT) & ROW_MASK;
}

/* The first of the largest in column `x`, from place k to `end`. */
SPECIALIZED int search_in_order(const scalar *x, const int *row_at, int64_t k, int64_t end)
{
    int best = row_at[k];

    for (int64_t i = k + 1; i < end; i++)
        best = magnitude(x[row_at[i]]) > magnitude(x[best]) ? row_at[i] : best;
    return best;
}

/* The keys cannot settle a near tie, a zero or a NaN, and they may name a spent row. */
SPECIALIZED int find_pivot(const panel *p, int64_t k, search s)
{
    const scalar *x = column_of(p, k);
    const int row = row_of_greatest(s.up);
    const bool is_settled = row + row_of_greatest(s.down) == ROW_MASK && row < p->home.rows &&
                            p->place_of[row] >= k && has_safe_reciprocal(x[row]);

    return is_settled ? row : search_in_order(x, p->row_at, k, p->home.rows);
}

/* Gives `row` the place k, and returns the place that it had. */
SPECIALIZED int renumber(const panel *p, int64_t k, int row)
{
    const int place = p->place_of[row];
    const int displaced = p->row_at[k];

    p->row_at[place] = displaced;
    p->place_of[displaced] = place;
    p->row_at[k] = row;
    p->place_of[row] = (int)k;
    return place;
}

/* Divides column k by its pivot, and subtracts its multiples from the `later` columns of its strip.
 * Returns the search of the first of those. */
SPECIALIZED search eliminate(const panel *p, int64_t k, int later, int row)
{
    scalar *x = column_of(p, k);
    multiplier u[STRIP_WIDTH];
    search s = new_search();

    UNROLLED
    for (int64_t j = 0; j <= later; j++) {
        u[j] = multiplier_of(x[j * STEP + row]);
        if (k + j < p->home.cols)
            *at(p->home, k, k + j) = x[j * STEP + row];
    }

    const multiplier reciprocal = multiplier_of(start_division(x[row], x, p->height));
    for (int64_t i = 0; i < p->height; i += VECTOR_SCALARS) {
        const vector l = multiply(load(x + i), reciprocal);

        store(x + i, l);
        UNROLLED
        for (int64_t j = 1; j <= later; j++) {
            const vector y = subtract_multiple(load(x + j * STEP + i), l, u[j]);

            store(x + j * STEP + i, y);
            if (j == 1)
                consider(&s, y);
        }
    }
    return s;
}

SPECIALIZED void factor_strip(const panel *p, int64_t first, interchanges chosen, bool pivoting)
{
    int64_t *pivots = chosen.pivots.data;
    search s = new_search();

    for (int64_t i = 0; i < p->height; i += VECTOR_SCALARS)
        consider(&s, load(column_of(p, first) + i));
    UNROLLED
    for (int j = 0; j < STRIP_WIDTH; j++) {
        const int64_t k = first + j;
        if (k == p->home.cols)
            break;

        const int row = pivoting ? find_pivot(p, k, s) : (int)k;
        pivots[k] = chosen.offset + renumber(p, k, row) + 1;
        s = eliminate(p, k, STRIP_WIDTH - 1 - j, row);
    }
}

/* U12 <- L11^-1 A12, for the strip that starts at column k. */
SPECIALIZED void solve_rest(const panel *p, int64_t k)
{
    scalar l11[STRIP_WIDTH][STRIP_WIDTH];
    int rows[STRIP_WIDTH];

    UNROLLED
    for (int i = 0; i < STRIP_WIDTH; i++) {
        rows[i] = p->row_at[k + i];
        UNROLLED
        for (int m = 0; m < i; m++)
            l11[i][m] = column_of(p, k + m)[rows[i]];
    }
    for (int64_t j = k + STRIP_WIDTH; j < p->home.cols; j++) {
        scalar u[STRIP_WIDTH];

        UNROLLED
        for (int i = 0; i < STRIP_WIDTH; i++) {
            u[i] = column_of(p, j)[rows[i]];
            UNROLLED
            for (int m = 0; m < i; m++)
                u[i] -= times(l11[i][m], u[m]);
            *at(p->home, k + i, j) = u[i];
        }
    }
}

/* A22 <- A22 - L21 U12 in the pair of vectors from row i, whose L21 stays in registers. */
SPECIALIZED void subtract_from_rest(const panel *p, int64_t k, int64_t i)
{
    vector l21[STRIP_WIDTH][2];

    UNROLLED
    for (int m = 0; m < STRIP_WIDTH; m++) {
        l21[m][0] = load(column_of(p, k + m) + i);
        l21[m][1] = load(column_of(p, k + m) + i + VECTOR_SCALARS);
    }
    for (int64_t j = k + STRIP_WIDTH; j < p->home.cols; j++) {
        scalar *x = column_of(p, j) + i;
        vector upper = load(x);
        vector lower = load(x + VECTOR_SCALARS);

        UNROLLED
        for (int m = 0; m < STRIP_WIDTH; m++) {
            const multiplier u = multiplier_of(*at(p->home, k + m, j));

            upper = subtract_multiple(upper, l21[m][0], u);
            lower = subtract_multiple(lower, l21[m][1], u);
        }
        store(x, upper);
        store(x + VECTOR_SCALARS, lower);
    }
}

SPECIALIZED void copy_in(const panel *p)
{
    const view a = p->home;

    for (int64_t j = 0; j < round_up(a.cols, STRIP_WIDTH); j++)
        for (int64_t i = 0; i < p->height; i += VECTOR_SCALARS)
            store(column_of(p, j) + i,
                  j < a.cols && i < a.rows ? load_some(at(a, i, j), a.rows - i) : (vector){0});
    for (int i = 0; i < SHORT_PANEL_ROWS; i++)
        p->row_at[i] = p->place_of[i] = i;
}

/* The part of L in the strip that starts at column k. */
SPECIALIZED void send_home(const panel *p, int64_t k)
{
    const view a = p->home;
    const int64_t whole_from = k + STRIP_WIDTH <= a.cols ? k + STRIP_WIDTH : a.rows;

    for (int64_t i = k + 1; i < whole_from; i++) {
        UNROLLED
        for (int j = 0; j < STRIP_WIDTH - 1; j++)
            if (k + j < least(i, a.cols))
                *at(a, i, k + j) = column_of(p, k + j)[p->row_at[i]];
    }
    for (int64_t i = whole_from; i < a.rows; i++) {
        const scalar *from = column_of(p, k) + p->row_at[i];

        UNROLLED
        for (int64_t j = 0; j < STRIP_WIDTH; j++)
            memcpy(at(a, i, k + j), from + j * STEP, sizeof *from);
    }
}

SPECIALIZED void factor(view a, int64_t height, interchanges chosen, bool pivoting)
{
    _Alignas(VECTOR_BYTES) scalar copy[STEP * SHORT_PANEL_ROWS];
    int row_at[SHORT_PANEL_ROWS];
    int place_of[SHORT_PANEL_ROWS];
    const panel p = {a, copy, height, row_at, place_of};

    copy_in(&p);
    for (int64_t k = 0; k < a.cols; k += STRIP_WIDTH) {
        factor_strip(&p, k, chosen, pivoting);
        if (k + STRIP_WIDTH >= a.cols)
            break;
        solve_rest(&p, k);
        for (int64_t i = 0; i < height; i += PAIR)
            subtract_from_rest(&p, k, i);
    }
    for (int64_t k = 0; k < a.cols; k += STRIP_WIDTH)
        send_home(&p, k);
}

/* Spent rows add half to the arithmetic, which complex numbers and long columns do not repay. */
bool KERNEL(factor_short_panel)(view a, interchanges chosen, bool pivoting)
{
    if (IS_COMPLEX || a.rows > least(SHORT_PANEL_ROWS, 4 * (int64_t)PAIR))
        return false;

    const int64_t height = greatest(round_up(a.rows, PAIR), PAIR);
    a.row_stride = 1;
    if (height == SHORT_PANEL_ROWS) /* As a constant, it unrolls the passes. */
        factor(a, SHORT_PANEL_ROWS, chosen, pivoting);
    else
        factor(a, height, chosen, pivoting);
    return true;
}
