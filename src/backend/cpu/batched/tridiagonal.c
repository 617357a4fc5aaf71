/* Tridiagonal systems, a line in each lane, as bands of half-width h: 1, or 2 for a folded periodic
 * one. Before its first row and after its last, a matrix goes on as the identity. */
#include "backend/cpu/batched/lanes.h"

enum { WIDEST = 2 };

/* The entries from the pivot column on, and the right-hand side. */
typedef struct band_row {
    pack a[2 * WIDEST + 1];
    pack b;
} band_row;

typedef struct lines {
    spread lower, diagonal, upper, b, x;
    int64_t items[LANES], cols[LANES];
    int64_t n;
} lines;

INLINE int64_t unknown_at(const lines *s, int64_t h, int64_t r)
{
    return h == 1 ? r : folded_unknown(r, s->n);
}

INLINE void add_entry(band_row *row, int64_t column, pack entry)
{
    for (int p = 0; p < PARTS; p++)
        row->a[column].part[p] += entry.part[p];
}

/* Row r, from column r - h on. */
INLINE band_row row_at(const lines *s, int64_t h, int64_t r)
{
    const int64_t n = s->n;
    const int64_t i = unknown_at(s, h, r);
    band_row row = {0};

    row.a[h] = pack_of(1, 0);
    if (r >= n)
        return row;
    row.a[h] = gather(&s->diagonal, i, 0);
    row.b = gather(&s->b, i, 0);
    if (h == 1) {
        row.a[0] = i > 0 ? gather(&s->lower, i, 0) : row.a[0];
        row.a[2] = i < n - 1 ? gather(&s->upper, i, 0) : row.a[2];
    } else {
        add_entry(&row, h + folded_place(i > 0 ? i - 1 : n - 1, n) - r, gather(&s->lower, i, 0));
        add_entry(&row, h + folded_place(i < n - 1 ? i + 1 : 0, n) - r, gather(&s->upper, i, 0));
    }
    return row;
}

/* One step on the h + 1 rows that meet the pivot column, which leaves h of them for the next. It
 * stores in `u` the pivot's right-hand side and then its row, over the pivot, and returns that. */
INLINE pack eliminate(band_row *rows, int64_t h, pack *u)
{
    for (int64_t i = 1; i <= h; i++) {
        const mask larger = (mask)(magnitudes(rows[i].a[0]) > magnitudes(rows[0].a[0]));
        for (int64_t j = 0; j <= 2 * h; j++)
            exchange_where(larger, &rows[0].a[j], &rows[i].a[j]);
        exchange_where(larger, &rows[0].b, &rows[i].b);
    }

    const band_row top = rows[0];
    const divisor by = divisor_of(top.a[0]);
    for (int64_t i = 1; i <= h; i++) {
        const pack l = divided(rows[i].a[0], by);
        for (int64_t j = 1; j <= 2 * h; j++)
            rows[i - 1].a[j - 1] = minus_product(rows[i].a[j], l, top.a[j]);
        rows[i - 1].a[2 * h] = pack_of(0, 0);
        rows[i - 1].b = minus_product(rows[i].b, l, top.b);
    }
    u[0] = divided(top.b, by);
    for (int64_t j = 1; j <= 2 * h; j++)
        u[j] = divided(top.a[j], by);
    return top.a[0];
}

/* Returns each lane's info. Step r takes in row r and finishes row r - h. */
INLINE mask sweep_forward(const lines *s, int64_t h, pack *u)
{
    band_row rows[WIDEST + 1] = {0};
    mask zero_pivot = {0};
    reals poison = {0};

    for (int64_t i = 0; i < h; i++)
        rows[i].a[i] = pack_of(1, 0);
    for (int64_t r = 0; r < s->n + h; r++) {
        rows[h] = row_at(s, h, r);

        const pack pivot = eliminate(rows, h, u + r * (2 * h + 1));
        const mask is_first_zero = (mask)(magnitudes(pivot) == 0) & (zero_pivot == 0);
        zero_pivot |= is_first_zero & (real_bits)(unknown_at(s, h, r - h) + 1);
        poison += poison_in(pivot);
    }
    return zero_pivot | ~(mask)(poison == 0); /* all ones are STRIA_ITEM_NON_FINITE */
}

INLINE mask sweep_backward(const lines *s, int64_t h, const pack *u, mask info)
{
    const mask good = info == 0;
    pack recent[2 * WIDEST] = {0};
    reals poison = {0};

    for (int64_t k = s->n - 1; k >= 0; k--) {
        const pack *row = u + (k + h) * (2 * h + 1);
        pack x = row[0];

        for (int64_t j = 2 * h; j > 0; j--)
            x = minus_product(x, row[j], recent[j - 1]);
        for (int64_t j = 2 * h - 1; j > 0; j--)
            recent[j] = recent[j - 1];
        recent[0] = x;
        poison += poison_in(x);
        scatter(&s->x, unknown_at(s, h, k), 0, either_pack(good, x, pack_of(NAN, NAN)));
    }
    return info | (good & ~(mask)(poison == 0));
}

static spread spread_of(const batch *a, const lines *s)
{
    spread found;
    view item = no_view();

    for (int lane = 0; lane < LANES; lane++) {
        item = item_of(a, s->items[lane], s->n, sizeof(scalar));
        found.data[lane] = (real *)item.data + s->cols[lane] * item.col_stride * PARTS;
    }
    set_steps(&found, item);
    return found;
}

/* Lines are numbered so that neighbours are close in memory. */
static lines lines_in(const tridiagonal_job *job, int64_t first, int64_t last)
{
    const batch *x = &job->x;
    const bool items_first = !x->indirect && x->item_stride < x->col_stride;
    lines s = {.n = x->rows};

    for (int lane = 0; lane < LANES; lane++) {
        const int64_t index = least(first + lane, last);
        s.items[lane] = items_first ? index % x->count : index / x->cols;
        s.cols[lane] = items_first ? index / x->count : index % x->cols;
    }
    s.lower = spread_of(&job->a.lower, &s);
    s.diagonal = spread_of(&job->a.diagonal, &s);
    s.upper = spread_of(&job->a.upper, &s);
    s.b = spread_of(&job->b, &s);
    s.x = spread_of(x, &s);
    return s;
}

static int64_t workspace_bytes(const tridiagonal_job *job)
{
    const int64_t h = job->a.periodic ? 2 : 1;
    return (job->x.rows + h) * (2 * h + 1) * (int64_t)sizeof(pack);
}

static void run(const tridiagonal_job *job, span range, void *workspace)
{
    for (int64_t first = range.begin; first < range.end; first += LANES) {
        const lines s = lines_in(job, first, range.end - 1);
        const mask info = job->a.periodic
                              ? sweep_backward(&s, 2, workspace, sweep_forward(&s, 2, workspace))
                              : sweep_backward(&s, 1, workspace, sweep_forward(&s, 1, workspace));

        for (int lane = 0; job->info && lane < LANES; lane++)
            job->info[s.items[lane] * job->x.cols + s.cols[lane]] = (int32_t)info[lane];
    }
}

const tridiagonal_kernel KERNEL(tridiagonal_kernel) = {workspace_bytes, run};
