/* A batched job, LANES items of one size at a time. */
#include "backend/cpu/batched/certificate.h"

/* Items of one size. After `count`, the last is repeated. */
typedef struct group {
    int64_t items[LANES];
    int64_t count;
    const char *upcoming; /* as in `factors` */
} group;

/* Zero while the lanes are good; NaN where something was not finite. */
typedef struct lane_status {
    reals zero_pivot, factors, answer;
    certificates checked;
} lane_status;

INLINE spread spread_of(const batch *a, const group *g, int64_t n)
{
    spread s;

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        s.data[lane] = item_of(a, g->items[lane], n, sizeof(scalar)).data;
    set_steps(&s, item_of(a, g->items[0], n, sizeof(scalar)));
    return s;
}

/* Reads in the order of storage. */
INLINE void load_matrix(const batch *from, const group *g, factors f)
{
    spread a = spread_of(from, g, f.n);
    const bool across = a.col_step <= a.row_step;
    const int64_t line_step = across ? f.width : 1;
    const int64_t entry_step = across ? 1 : f.width;

    if (!across) {
        const int64_t step = a.row_step;
        a.row_step = a.col_step;
        a.col_step = step;
    }
    for (int64_t line = 0; line < f.n; line++)
        gather_row(&a, line, f.n, f.lu + line * line_step, entry_step);
}

/* A matrix with no gaps and a constant n, as one run of reals. */
INLINE void load_gapless(const spread *a, factors f, bool across)
{
    const int64_t count = f.n * f.n * PARTS;

    UNROLLED
    for (int64_t done = 0; done < count; done += LANES) {
        const int64_t first = least(done, count - LANES); /* the last block may overlap another */
        reals block[LANES];

        gather_block(a, first, block);
        UNROLLED
        for (int64_t at = first; at < first + LANES; at++) {
            const int64_t line = at / PARTS / f.n;
            const int64_t k = at / PARTS % f.n;
            (across ? entry(f, line, k) : entry(f, k, line))->part[at % PARTS] = block[at - first];
        }
    }
}

INLINE void load_unrolled(const batch *from, const group *g, factors f)
{
    const spread a = spread_of(from, g, f.n);
    const bool fills_block = f.n * f.n * PARTS >= LANES;

    if (fills_block && a.col_step == PARTS && a.row_step == f.n * PARTS)
        load_gapless(&a, f, true);
    else if (fills_block && a.row_step == PARTS && a.col_step == f.n * PARTS)
        load_gapless(&a, f, false);
    else
        for (int64_t i = 0; i < f.n; i++) {
            UNROLLED
            for (int64_t j = 0; j < f.n; j++)
                *entry(f, i, j) = gather(&a, i, j);
        }
}

/* Completes factors that the caller gave. Those of A^H are the conjugates of those of A^T. */
static void adopt_factors(const batched_job *job, const group *g, factors f)
{
    for (int64_t at = 0;
         IS_COMPLEX && job->operation == STRIA_CONJUGATE_TRANSPOSE && at < f.n * f.n; at++)
        f.lu[at].part[IM] = -f.lu[at].part[IM];
    for (int64_t k = 0; k < f.n; k++) {
        for (int lane = 0; lane < LANES; lane++) {
            const int64_t row = job->pivots ? job->pivots[g->items[lane] * job->a.rows + k] : 0;
            f.pivots[k][lane] = (real)(row > k && row <= f.n ? row - 1 : k);
        }
        f.diagonal[k] = divisor_of(*entry(f, k, k));
    }
}

static void store_factors(const batched_job *job, const group *g, factors f)
{
    const spread lu = spread_of(&job->lu, g, f.n);

    for (int64_t i = 0; i < f.n; i++)
        for (int64_t j = 0; j < f.n; j++)
            scatter(&lu, i, j, *entry(f, i, j));
    for (int lane = 0; job->pivots && lane < g->count; lane++)
        for (int64_t k = 0; k < f.n; k++)
            job->pivots[g->items[lane] * job->a.rows + k] = (int32_t)f.pivots[k][lane] + 1;
}

/* Elimination spreads a NaN or an Inf until it is a pivot, so no other entry needs checking. */
INLINE lane_status inspect_diagonal(factors f)
{
    lane_status found = {.zero_pivot = {0}};

    for (int64_t k = f.n - 1; k >= 0; k--) {
        const pack pivot = *entry(f, k, k);
        found.zero_pivot =
            either((mask)(magnitudes(pivot) == 0), all_lanes((real)(k + 1)), found.zero_pivot);
        found.factors += poison_in(pivot);
    }
    return found;
}

/* Column `col` of the answer is `x`, with `pitch` between its entries. */
INLINE void store_column(const spread *to, int64_t col, const pack *x, int64_t pitch, int64_t n,
                         lane_status *found)
{
    const mask good = (mask)(found->zero_pivot + found->factors == 0);

    for (int64_t i = 0; i < n; i++) {
        found->answer += poison_in(x[i * pitch]);
        scatter(to, i, col, either_pack(good, x[i * pitch], pack_of(NAN, NAN)));
    }
}

INLINE void note_underflow(lane_status *found, pack b)
{
    found->checked.info = either(is_below(b, found->checked.limit),
                                 all_lanes(STRIA_ITEM_INACCURATE), found->checked.info);
}

/* Solves for the columns of B, or of the identity, `width` of them at a time. */
INLINE void solve_panels(const batched_job *job, const group *g, factors f, pack *x, int width,
                         lane_status *found)
{
    const bool has_b = is_given(&job->b);
    const int64_t cols = has_b ? job->b.cols : f.n;
    const spread to = spread_of(&job->x, g, f.n);
    const spread from = has_b ? spread_of(&job->b, g, f.n) : to;
    const rhs_panel panel = {x, width, width};

    for (int64_t first = 0; first < cols; first += width) {
        for (int64_t at = 0; at < f.n * width; at++) {
            const int64_t i = at / width;
            const int64_t j = first + at % width;
            x[at] = has_b && j < cols ? gather(&from, i, j) : pack_of(i == j ? 1 : 0, 0);
            note_underflow(found, j < cols ? x[at] : pack_of(0, 0));
        }
        if (is_transposed(job)) {
            substitute_transposed(f, panel, job->pivoting);
        } else {
            substitute_forward(f, panel, job->pivoting);
            substitute_backward(f, panel);
        }
        for (int64_t j = first; j < least(first + width, cols); j++)
            store_column(&to, j, x + j - first, width, f.n, found);
    }
}

static void solve_columns(const batched_job *job, const group *g, factors f, pack *x,
                          lane_status *found)
{
    if (job->b.cols == 1)
        solve_panels(job, g, f, x, 1, found);
    else
        solve_panels(job, g, f, x, PANEL, found);
}

INLINE void store_info(int32_t *info, const group *g, const lane_status *found)
{
    const reals bad = all_lanes(STRIA_ITEM_NON_FINITE);
    const mask is_singular = (mask)(found->zero_pivot > 0);
    const reals answer = either(is_singular, found->zero_pivot,
                                either((mask)(found->answer == 0), found->checked.info, bad));
    const reals all = either((mask)(found->factors == 0), answer, bad);

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        info[g->items[lane]] = (int32_t)all[lane];
}

static void store_determinants(const batched_job *job, const group *g, factors f,
                               const lane_status *found)
{
    for (int lane = 0; lane < g->count; lane++) {
        long_product det = {{1, 0}, 0};

        for (int64_t k = 0; k < f.n; k++) {
            const pack *pivot = entry(f, k, k);
            const number z = {pivot->part[RE][lane], IS_COMPLEX ? pivot->part[IM][lane] : 0};
            multiply_by_pivot(&det, z, f.pivots[k][lane] != (real)k);
        }

        const int32_t info =
            store_determinant(job->det, job->a.type, g->items[lane], det,
                              found->factors[lane] == 0 ? 0 : STRIA_ITEM_NON_FINITE);
        if (job->info)
            job->info[g->items[lane]] = info ? info : (int32_t)found->checked.info[lane];
    }
}

INLINE factors factors_in(void *workspace, const group *g, int64_t n, int64_t width)
{
    divisor *const diagonal = (divisor *)((pack *)workspace + n * (n + PANEL));
    return (factors){n, width, workspace, (reals *)(diagonal + n), diagonal, g->upcoming};
}

OUT_OF_LINE void factor(factors f, bool pivoting)
{
    factor_in_panels(f, pivoting);
}

/* The end of a solve whose right-hand side rode along. */
INLINE void finish_at_once(const batched_job *job, const group *g, factors f, lane_status found)
{
    const spread x = spread_of(&job->x, g, f.n);

    substitute_backward(f, (rhs_panel){entry(f, 0, f.n), f.width, 1});
    store_column(&x, 0, entry(f, 0, f.n), f.width, f.n, &found);
    if (job->info)
        store_info(job->info, g, &found);
}

INLINE void solve_unrolled(const batched_job *job, const group *g, int64_t n)
{
    pack lu[LARGEST_UNROLLED * (LARGEST_UNROLLED + 1)];
    pack vectors[3 * LARGEST_UNROLLED];
    divisor diagonal[LARGEST_UNROLLED];
    past_steps past;
    const factors f = {n, n + 1, lu, NULL, diagonal, g->upcoming};
    const spread b = spread_of(&job->b, g, n);

    load_unrolled(&job->a, g, f);
    for (int64_t i = 0; i < n; i++)
        *entry(f, i, n) = gather(&b, i, 0);

    const reals norm = job->checks.growth ? norms_of(f) : all_lanes(0);
    eliminate_unrolled(f, &past, job->pivoting);

    lane_status found = inspect_diagonal(f);
    if (job->checks.growth)
        found.checked =
            certify_lanes((factored_lanes){job, g->items, .norm = norm}, f, &past, vectors);
    for (int64_t i = 0; job->checks.underflow && i < n; i++)
        note_underflow(&found, gather(&b, i, 0));
    finish_at_once(job, g, f, found);
}

/* A solve for one right-hand side that checks nothing, and so has no later use for L. */
static void solve_at_once(const batched_job *job, const group *g, int64_t n, void *workspace)
{
    const factors f = factors_in(workspace, g, n, n + 1);
    const spread b = spread_of(&job->b, g, n);
    load_matrix(&job->a, g, f);
    for (int64_t i = 0; i < n; i++)
        *entry(f, i, n) = gather(&b, i, 0);
    factor(f, job->pivoting);
    finish_at_once(job, g, f, inspect_diagonal(f));
}

static void solve_in_stages(const batched_job *job, const group *g, int64_t n, void *workspace)
{
    const factors f = factors_in(workspace, g, n, n);

    load_matrix(&job->a, g, f);

    const reals norm = job->checks.growth ? norms_of(f) : all_lanes(0);
    if (job->factored)
        adopt_factors(job, g, f);
    else
        factor(f, job->pivoting);
    if (is_given(&job->lu))
        store_factors(job, g, f);

    lane_status found = inspect_diagonal(f);
    if (job->checks.growth)
        found.checked =
            certify_lanes((factored_lanes){job, g->items, .norm = norm}, f, NULL, entry(f, n, 0));
    if (is_given(&job->x))
        solve_columns(job, g, f, entry(f, n, 0), &found);
    if (job->det.values)
        store_determinants(job, g, f, &found);
    else if (job->info)
        store_info(job->info, g, &found);
}

static void solve_group(const batched_job *job, group *g, int64_t n, void *workspace)
{
    for (int64_t lane = g->count; lane < LANES; lane++)
        g->items[lane] = g->items[lane - 1];
    if (job->factored || job->b.cols != 1 || is_given(&job->lu) ||
        (job->checks.growth && (n < 2 || n > LARGEST_UNROLLED || !job->pivoting)))
        solve_in_stages(job, g, n, workspace);
    else if (n == 2)
        solve_unrolled(job, g, 2);
    else if (n == 3)
        solve_unrolled(job, g, 3);
    else if (n == 4 && !IS_COMPLEX)
        solve_unrolled(job, g, 4);
    else if (n == 5 && !IS_COMPLEX)
        solve_unrolled(job, g, 5);
    else if (n == 6 && !IS_COMPLEX)
        solve_unrolled(job, g, 6);
    else if (n == 7 && !IS_COMPLEX)
        solve_unrolled(job, g, 7);
    else if (n == 8 && !IS_COMPLEX)
        solve_unrolled(job, g, 8);
    else
        solve_at_once(job, g, n, workspace);
    g->count = 0;
}

static int64_t largest_in(const batched_job *job)
{
    return least(job->a.rows, LARGEST_ITEM);
}

static int64_t factors_bytes(int64_t n)
{
    return n * (int64_t)((n + PANEL) * sizeof(pack) + sizeof(divisor) + sizeof(reals));
}

static int64_t workspace_bytes(const batched_job *job)
{
    return factors_bytes(largest_in(job)) + (largest_in(job) + 1) * (int64_t)sizeof(group);
}

/* An item waits in the group of its size until that is full. */
static void run_unequal(const batched_job *job, span range, void *workspace)
{
    const int64_t largest = largest_in(job);
    group *groups = (group *)((char *)workspace + factors_bytes(largest));

    for (int64_t n = 0; n <= largest; n++)
        groups[n] = (group){.count = 0};
    for (int64_t t = range.begin; t < range.end; t++) {
        const int64_t n = size_of(&job->a, t);

        if (n == 0 && job->info)
            job->info[t] = has_bad_size(&job->a, t) ? STRIA_ITEM_BAD_SIZE : 0;
        if (n == 0 && job->det.values && !has_bad_size(&job->a, t))
            store_determinant(job->det, job->a.type, t, (long_product){{1, 0}, 0}, 0);
        if (n == 0 || n > largest)
            continue;
        groups[n].items[groups[n].count++] = t;
        if (groups[n].count == LANES)
            solve_group(job, &groups[n], n, workspace);
    }
    for (int64_t n = 1; n <= largest; n++)
        if (groups[n].count > 0)
            solve_group(job, &groups[n], n, workspace);
}

static const char *upcoming_matrices(const batch *a, int64_t first)
{
    const int64_t elements = a->rows * a->rows;

    if (a->indirect || a->item_stride < elements || first + LANES > a->count ||
        LANES * elements * (int64_t)sizeof(scalar) > PREFETCHED_BYTES)
        return NULL;
    return item_of(a, first, a->rows, sizeof(scalar)).data;
}

static void run(const batched_job *job, span range, void *workspace)
{
    if (job->a.sizes || job->a.rows == 0) {
        run_unequal(job, range, workspace);
        return;
    }
    for (int64_t first = range.begin; first < range.end; first += LANES) {
        group g;

        g.count = least(range.end - first, LANES);
        g.upcoming = upcoming_matrices(&job->a, first + LANES);
        for (int lane = 0; lane < LANES; lane++)
            g.items[lane] = first + lane;
        solve_group(job, &g, job->a.rows, workspace);
    }
}

const dense_kernel KERNEL(dense_kernel) = {workspace_bytes, run};
