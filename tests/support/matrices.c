#include "support/matrices.h"

#include "support/rig.h"

#include <float.h>
#include <lapacke.h>
#include <string.h>

static view unset(stria_type type, int64_t rows, int64_t cols)
{
    return packed(case_memory(rows * cols * (int64_t)stria_type_size(type)), type, rows, cols);
}

static char *column_start(view a, int64_t j)
{
    return (char *)a.data + index_of(a, 0, j) * element_size(a);
}

void assign(view to, view from)
{
    const bool same_columns = to.type == from.type && to.row_stride == 1 && from.row_stride == 1;

    for (int64_t j = 0; j < to.cols && to.rows > 0; j++)
        if (same_columns)
            memcpy(column_start(to, j), column_start(from, j),
                   (size_t)(to.rows * element_size(to)));
        else
            for (int64_t i = 0; i < to.rows; i++)
                put(to, i, j, get(from, i, j));
}

void scale_by(view a, scalar factor)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            put(a, i, j, get(a, i, j) * factor);
}

view zeros(stria_type type, int64_t rows, int64_t cols)
{
    const view a = unset(type, rows, cols);

    memset(a.data, 0, (size_t)(rows * cols * element_size(a)));
    return a;
}

view identity(stria_type type, int64_t n)
{
    const view a = zeros(type, n, n);

    for (int64_t i = 0; i < n; i++)
        put(a, i, i, 1);
    return a;
}

view converted(view a, stria_type type)
{
    const view result = unset(type, a.rows, a.cols);

    assign(result, a);
    return result;
}

view duplicate(view a)
{
    return converted(a, a.type);
}

view conjugated(view a)
{
    const view result = unset(a.type, a.rows, a.cols);

    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            put(result, i, j, conj(get(a, i, j)));
    return result;
}

view from_rows(stria_type type, int64_t rows, int64_t cols, const double *values)
{
    return converted(stria_row_major(values, rows, cols, cols), type);
}

view random_matrix(stria_type type, int64_t rows, int64_t cols)
{
    const view a = unset(type, rows, cols);

    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++) {
            const double re = random_real();
            put(a, i, j, scalar_of(re, is_complex(type) ? random_real() : 0));
        }
    return a;
}

view dominant_matrix(stria_type type, int64_t rows, int64_t cols)
{
    const view a = random_matrix(type, rows, cols);
    const int64_t n = least(rows, cols);

    for (int64_t i = 0; i < n; i++)
        put(a, i, i, get(a, i, i) + 2.0 * (double)n);
    return a;
}

/* LAPACK's generator, with `below` and `above` diagonals beside the main one. */
static view generated(stria_type type, view shape, double condition, int64_t below, int64_t above)
{
    const int m = (int)shape.rows;
    const int n = (int)shape.cols;
    const view a = zeros(wide_type(type), m, n);
    void *values = zeros(STRIA_DOUBLE, m + n, 1).data;
    void *work = zeros(a.type, m + n, 3).data;
    int seed[4] = {(int)random_below(4096), 0, 0, 1};

    seed[1] = (int)random_below(4096);
    const int info =
        is_complex(type)
            ? LAPACKE_zlatms_work(LAPACK_COL_MAJOR, m, n, 'S', seed, 'N', values, 3, condition, 1,
                                  (int)below, (int)above, 'N', a.data, m, work)
            : LAPACKE_dlatms_work(LAPACK_COL_MAJOR, m, n, 'S', seed, 'N', values, 3, condition, 1,
                                  (int)below, (int)above, 'N', a.data, m, work);
    assert_int_equal(info, 0);
    return converted(a, type);
}

view conditioned_matrix(stria_type type, int64_t rows, int64_t cols, double condition)
{
    return generated(type, packed(NULL, type, rows, cols), condition, rows - 1, cols - 1);
}

static scalar random_unit(stria_type type)
{
    const scalar units[] = {1, -1, I, -I};
    return units[random_below(is_complex(type) ? 4 : 2)];
}

static void set_run(view a, int64_t i, span run)
{
    const scalar unit = random_unit(a.type);

    for (int64_t j = 0; j < a.cols; j++)
        put(a, i, j, j >= run.begin && j < run.end ? unit : 0);
}

static span random_run_to(int64_t last)
{
    return between(random_below(last + 1), last + 1);
}

/* A matrix whose rows are runs of ones is totally unimodular. Runs that end in different columns
 * are independent. Most rows of a tall matrix stay zero, or the first few would win every tie. */
view tied_matrix(stria_type type, int64_t rows, int64_t cols)
{
    const view a = zeros(type, rows, cols);
    const int64_t n = least(rows, cols);
    int64_t *order = case_memory(rows * (int64_t)sizeof *order);

    for (int64_t i = 0; i < rows; i++) {
        const int64_t other = random_below(i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    for (int64_t i = 0; i < n; i++)
        if (random_below(2))
            set_run(a, i, random_run_to(random_below(cols)));
    for (int64_t k = 0; k < least(rows, 4 * n); k++)
        set_run(a, order[k], random_run_to(k < n ? k : random_below(cols)));
    for (int64_t j = 0; j < cols; j++)
        scale_by(column(a, j), random_unit(type));
    return a;
}

view lapack_matrix(matrix_kind kind, stria_type type, int64_t rows, int64_t cols)
{
    const double worst = 0.05 / roundoff(type);
    const double tiny = (is_single(type) ? FLT_MIN : DBL_MIN) / (8 * roundoff(type));
    const double conditions[KIND_COUNT] = {
        [KIND_HALF_THE_DIGITS] = sqrt(worst), [KIND_NEARLY_SINGULAR] = worst};
    const int64_t n = least(rows, cols);
    const span zeroed[KIND_COUNT] = {[KIND_FIRST_COLUMN_ZERO] = {0, 1},
                                     [KIND_LAST_COLUMN_ZERO] = {n - 1, n},
                                     [KIND_LAST_HALF_ZERO] = {n / 2, cols}};

    const view a = generated(type, packed(NULL, type, rows, cols), fmax(conditions[kind], 2),
                             kind == KIND_DIAGONAL || kind == KIND_UPPER ? 0 : rows - 1,
                             kind == KIND_DIAGONAL || kind == KIND_LOWER ? 0 : cols - 1);
    scale_by(columns(a, zeroed[kind]), 0);
    if (kind == KIND_NEAR_UNDERFLOW || kind == KIND_NEAR_OVERFLOW)
        scale_by(a, kind == KIND_NEAR_UNDERFLOW ? tiny : 1 / tiny);
    return a;
}
