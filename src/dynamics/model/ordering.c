#include "dynamics/model/ordering.h"

#include <limits.h>
#include <stdlib.h>

typedef struct structure {
    int n;
    int *cells; /* row-major: nonzero where there is an entry, and in the end its number */
    bool *is_eliminated;
} structure;

static int *cell(const structure *s, int i, int j)
{
    return &s->cells[i * s->n + j];
}

static bool remains(const structure *s, int i, int j)
{
    return i != j && !s->is_eliminated[i] && !s->is_eliminated[j] && *cell(s, i, j);
}

/* The pivot whose step has the fewest multiplications. */
static int cheapest_pivot(const structure *s)
{
    int best = 0;
    int least = INT_MAX;

    for (int k = 0; k < s->n; k++) {
        int in_row = 0;
        int in_column = 0;

        if (s->is_eliminated[k])
            continue;
        for (int i = 0; i < s->n; i++) {
            in_row += remains(s, k, i);
            in_column += remains(s, i, k);
        }
        if (in_row * in_column < least) {
            least = in_row * in_column;
            best = k;
        }
    }
    return best;
}

static void eliminate(const structure *s, int k)
{
    for (int i = 0; i < s->n; i++)
        for (int j = 0; j < s->n && remains(s, i, k); j++)
            *cell(s, i, j) |= remains(s, k, j);
    *cell(s, k, k) = 1;
    s->is_eliminated[k] = true;
}

static void compress_row(const structure *s, int i, lu_pattern *pattern)
{
    pattern->rows[i].begin = pattern->count;
    for (int k = 0; k < s->n; k++) {
        const int j = pattern->order[k];

        if (*cell(s, i, j)) {
            *cell(s, i, j) = pattern->count;
            pattern->columns[pattern->count++] = j;
        }
    }
    pattern->rows[i].diagonal = *cell(s, i, i);
    pattern->rows[i].end = pattern->count;
    for (int e = pattern->rows[i].begin; e < pattern->rows[i].diagonal; e++) {
        const sparse_row upper = pattern->rows[pattern->columns[e]];

        pattern->term_count += upper.end - upper.diagonal - 1;
    }
}

bool order_elimination(int n, const matrix_position *entries, int count, lu_pattern *pattern)
{
    const size_t size = (size_t)n;
    const structure s = {n, calloc(size * size, sizeof(int)), calloc(size, sizeof(bool))};

    *pattern = (lu_pattern){.n = n,
                            .order = calloc(size, sizeof(int)),
                            .rows = calloc(size, sizeof(sparse_row)),
                            .columns = calloc(size * size, sizeof(int)),
                            .places = calloc((size_t)count + 1, sizeof(int))};

    const bool good = s.cells && s.is_eliminated && pattern->order && pattern->rows &&
                      pattern->columns && pattern->places;
    if (good) {
        for (int e = 0; e < count; e++)
            *cell(&s, entries[e].row, entries[e].col) = 1;
        for (int k = 0; k < n; k++) {
            pattern->order[k] = cheapest_pivot(&s);
            eliminate(&s, pattern->order[k]);
        }
        for (int k = 0; k < n; k++)
            compress_row(&s, pattern->order[k], pattern);
        for (int e = 0; e < count; e++)
            pattern->places[e] = *cell(&s, entries[e].row, entries[e].col);
    }
    free(s.cells);
    free(s.is_eliminated);
    return good;
}

void lu_pattern_free(lu_pattern *pattern)
{
    free(pattern->order);
    free(pattern->rows);
    free(pattern->columns);
    free(pattern->places);
    *pattern = (lu_pattern){0};
}
