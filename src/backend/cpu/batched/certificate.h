/* The steps of backend/certificate.h, for a system in each lane. */
#ifndef STRIA_BACKEND_CPU_BATCHED_CERTIFICATE_H
#define STRIA_BACKEND_CPU_BATCHED_CERTIFICATE_H

#include "backend/certificate.h"
#include "backend/cpu/batched/elimination.h"

typedef struct certificates {
    reals info;  /* if the pivots are good */
    reals limit; /* the least entry of B that is safe from underflow */
} certificates;

/* NaN if y is. */
INLINE reals larger(reals x, reals y)
{
    return either((mask)(x >= y), x, y);
}

INLINE reals largest_parts(pack x)
{
    return larger(absolutes(x.part[RE]), absolutes(x.part[IM]));
}

INLINE mask is_below(pack x, reals limit)
{
    return (mask)(magnitudes(x) < limit) & (mask)(magnitudes(x) > 0);
}

/* The largest column sum, before `f` is factored. */
INLINE reals norms_of(factors f)
{
    reals norm = {0};

    for (int64_t j = 0; j < f.n; j++) {
        reals sum = {0};
        for (int64_t i = 0; i < f.n; i++)
            sum += magnitudes(*entry(f, i, j));
        norm = larger(norm, sum);
    }
    return norm;
}

/* The largest |l(i, k) u(k, j)|. With pivoting no entry of L exceeds 1. */
INLINE reals growths_of(factors f, bool pivoting)
{
    reals growth = {0};

    for (int64_t k = 0; k < f.n; k++) {
        reals multiplier = all_lanes(1);
        reals largest = {0};

        for (int64_t i = k + 1; !pivoting && i < f.n; i++)
            multiplier = larger(multiplier, largest_parts(*entry(f, i, k)));
        for (int64_t j = k; j < f.n; j++)
            largest = larger(largest, magnitudes(*entry(f, k, j)));
        growth = larger(growth, multiplier * largest);
    }
    return growth;
}

/* The sum of step 4 for one lane, whose A is `a`. Its y is first gathered in `copy`. */
static double change_in_lane(factored_item item, view a, int lane, const pack *y, const pack *z,
                             real *copy)
{
    double change = 0;

    a.cols = item.n;
    for (int64_t i = 0; i < item.n; i++)
        for (int p = 0; p < PARTS; p++)
            copy[i * PARTS + p] = y[i].part[p][lane];
    for (int64_t i = 0; i < item.n; i++)
        change +=
            change_in_row(a, i, packed(copy, a.type, item.n, 1), probe_entry(item, i),
                          (number){z[i].part[RE][lane], IS_COMPLEX ? z[i].part[IM][lane] : 0});
    return change;
}

/* The factors of a group of items, and what is known of them. */
typedef struct factored_lanes {
    const batched_job *job;
    const int64_t *indices;
    reals norm, growth;
} factored_lanes;

INLINE factored_item item_in_lane(const factored_lanes *all, int64_t n, int lane)
{
    const stria_type single = IS_COMPLEX ? STRIA_COMPLEX_FLOAT : STRIA_FLOAT;
    const stria_type full = IS_COMPLEX ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;

    return (factored_item){sizeof(real) == sizeof(float) ? single : full, n, all->norm[lane],
                           all->growth[lane]};
}

/* Results for single lanes are collected in an array, as each store into a vector would stall. */
INLINE reals as_vector(const real *values)
{
    reals x;

    memcpy(&x, values, sizeof x);
    return x;
}

/* y <- F^-1 w, and returns its 1-norm. */
INLINE reals solve_for_probe(factors f, const past_steps *past, bool pivoting, reals scale, pack *y)
{
    reals norm = {0};

    for (int64_t i = 0; i < f.n; i++) {
        y[i] = pack_of(0, 0);
        y[i].part[RE] = scale * (real)random_entry(i, 0);
    }
    if (past)
        repeat_steps(past, f.n, f.n, y);
    else
        substitute_forward(f, (rhs_panel){y, 1, 1}, pivoting);
    substitute_backward(f, (rhs_panel){y, 1, 1});
    for (int64_t i = 0; i < f.n; i++)
        norm += magnitudes(y[i]);
    return norm;
}

/* z <- F^-T sign(y), and returns its largest part. */
INLINE reals solve_for_signs(factors f, const past_steps *past, bool pivoting, reals scale,
                             const pack *y, pack *z)
{
    reals largest = {0};
    reals poison = {0};

    for (int64_t i = 0; i < f.n; i++) {
        z[i].part[IM] = either((mask)(y[i].part[IM] < 0), scale, -scale);
        z[i].part[RE] = either((mask)(y[i].part[RE] < 0), -scale, scale);
    }
    if (past) {
        substitute_upper_transposed(f, (rhs_panel){z, 1, 1});
        repeat_steps_transposed(past, f.n, z);
    } else {
        substitute_transposed(f, (rhs_panel){z, 1, 1}, pivoting);
    }
    for (int64_t i = 0; i < f.n; i++) {
        largest = larger(largest, largest_parts(z[i]));
        poison += poison_in(z[i]);
    }
    return largest + poison;
}

/* Step 2: the lanes that the probe does not clear. */
OUT_OF_LINE mask find_open_lanes(const factored_lanes *all, int64_t n, reals y_norm)
{
    real is_open[LANES];

    for (int lane = 0; lane < LANES; lane++)
        is_open[lane] = is_cleared(item_in_lane(all, n, lane), y_norm[lane]) ? 0 : 1;
    return (mask)(as_vector(is_open) > 0);
}

/* Steps 3 and 4: the lanes that are nearly singular. z follows y, and is followed by room for one
 * more vector. */
OUT_OF_LINE mask find_singular_lanes(const factored_lanes *all, int64_t n, pack *y, reals y_norm,
                                     reals z_largest)
{
    real is_singular[LANES];

    for (int lane = 0; lane < LANES; lane++) {
        const factored_item item = item_in_lane(all, n, lane);
        const double condition = condition_estimate(item, y_norm[lane], z_largest[lane]);

        is_singular[lane] = is_ill_conditioned(item, condition) ? 1 : 0;
        if (needs_residual(item, condition)) {
            const view a = item_of(&all->job->a, all->indices[lane], n, sizeof(scalar));
            const double change = change_in_lane(item, a, lane, y, y + n, (real *)(y + 2 * n));
            is_singular[lane] = is_resolved(item, y_norm[lane], change) ? 0 : 1;
        }
    }
    return (mask)(as_vector(is_singular) > 0);
}

/* Step 1, which overrules the later ones. */
OUT_OF_LINE certificates judge_growth(const factored_lanes *all, int64_t n, mask is_singular)
{
    real info[LANES];
    real limit[LANES] = {0};

    for (int lane = 0; lane < LANES; lane++) {
        const real otherwise = is_singular[lane] ? STRIA_ITEM_ILL_CONDITIONED : 0;
        info[lane] = is_unstable(item_in_lane(all, n, lane)) ? STRIA_ITEM_INACCURATE : otherwise;
    }
    for (int lane = 0; all->job->checks.underflow && lane < LANES; lane++)
        limit[lane] = (real)underflow_limit(item_in_lane(all, n, lane));
    return (certificates){as_vector(info), as_vector(limit)};
}

/* `all` lacks only its growth. `past` has L if the elimination was unrolled, which then had
 * pivoting; else it is NULL. `workspace` has room for three vectors. */
INLINE certificates certify_lanes(factored_lanes all, factors f, const past_steps *past,
                                  pack *workspace)
{
    const reals scale = either((mask)(all.norm < 1), all.norm, all_lanes(1)); /* probe_scale() */
    mask is_singular = {0};

    all.growth = growths_of(f, past || all.job->pivoting);
    if (all.job->checks.condition) {
        const reals y_norm = solve_for_probe(f, past, all.job->pivoting, scale, workspace);
        const mask is_open = find_open_lanes(&all, f.n, y_norm);

        if (is_any(is_open))
            is_singular =
                is_open & find_singular_lanes(&all, f.n, workspace, y_norm,
                                              solve_for_signs(f, past, all.job->pivoting, scale,
                                                              workspace, workspace + f.n));
    }
    return judge_growth(&all, f.n, is_singular);
}

#endif
