/* The norms of the first pass rule out nearly every general matrix, at no cost. Only the others are
 * scaned, entry by entry. A streamed matrix is scaned while it passes anyway, and so is one for
 * which that costs nothing. */
#include "solve/structure.h"

#include "backend/numbers.h"
#include "backend/structure.h"

/* Rows and columns are summed in different orders. */
static bool are_alike(double x, double y)
{
    return fabs(x - y) <= 0x1p-21 * (x + y) || isinf(x + y);
}

static bool has_one_entry(norms_by_column lines, int64_t j)
{
    return lines.sum[j] == lines.largest[j];
}

bool may_have_structure(row_and_column_norms found, int64_t n)
{
    int64_t j = 0;

    if ((has_one_entry(found.of_rows, 0) && has_one_entry(found.of_columns, n - 1)) ||
        (has_one_entry(found.of_columns, 0) && has_one_entry(found.of_rows, n - 1)))
        return true;
    while (j < n && are_alike(found.of_rows.largest[j], found.of_columns.largest[j]) &&
           are_alike(found.of_rows.sum[j], found.of_columns.sum[j]))
        j++;
    return j == n;
}

static bool has_positive_diagonal(const scaled_system *s)
{
    const number *entries = s->diagonal.host.data;
    int64_t k = 0;

    while (k < s->a.rows && entries[k].re > 0)
        k++;
    return k == s->a.rows;
}

/* Substitution is exact for a diagonal matrix, so that counts as triangular. */
static void read_structure(scaled_system *s, const int64_t *sums)
{
    if (!sums)
        return;
    s->may_be_definite = sums[SUM_OF_ASYMMETRY] == 0 && has_positive_diagonal(s);
    if (sums[NONZEROS_BELOW] == 0)
        s->structure = STRIA_STRUCTURE_UPPER;
    else if (sums[NONZEROS_ABOVE] == 0)
        s->structure = STRIA_STRUCTURE_LOWER;
    else if (s->may_be_definite)
        s->structure = STRIA_STRUCTURE_DEFINITE;
}

static view sums_after(int64_t n, view results)
{
    return packed(rows(results, between(n, n + 1)).data, STRIA_INT64, STRUCTURE_SUMS, 1);
}

row_and_column_norms measure_with_structure(scaled_system *s)
{
    const structure_request none = {no_view(), no_view()};
    const int64_t n = s->a.rows;

    if (s->structure == STRIA_STRUCTURE_GENERAL)
        return measure_whole_matrix(s, none);

    const bool is_free = s->matrix.scans_freely;
    const bool at_once = is_free || s->is_stated || s->matrix.is_streamed;
    const mirror results = work_mirror(s->q, s->memory, is_free ? FOR_FREE_SCAN : FOR_SCAN,
                                       STRIA_COMPLEX_DOUBLE, n + STRUCTURE_SUMS, 1);
    s->diagonal = mirror_block(results, between(0, n), between(0, 1));

    const structure_request scan = {s->diagonal.shared,
                                    s->is_stated ? no_view() : sums_after(n, results.shared)};
    const row_and_column_norms found = measure_whole_matrix(s, at_once ? scan : none);
    if (!s->is_stated)
        s->structure = STRIA_STRUCTURE_GENERAL;
    if (!found.of_rows.largest || ((is_free || !at_once) && !may_have_structure(found, n)))
        return found;
    if (!at_once)
        s->matrix.ops->scan_structure(s->matrix.owner, s->q, scan);
    if (fetch_mirror(s->q, results) && !s->is_stated)
        read_structure(s, sums_after(n, results.host).data);
    return found;
}
