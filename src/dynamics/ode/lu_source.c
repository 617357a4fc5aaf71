#include "dynamics/ode/lu_source.h"

#include "dynamics/ode/lu_assembly.h"

#include <stddef.h>
#include <stdlib.h>

static void emit_places(FILE *to, const int *places, int count)
{
    (void)fputs("TABLE short PLACES[] = {", to);
    for (int i = 0; i < count; i++)
        (void)fprintf(to, "%d,", places[i]);
    (void)fputs("};\n", to);
}

/* The first `count` of L and the diagonal. Much of U may be constants, which need no place. */
static void emit_near_places(FILE *to, const lu_pattern *p, int count)
{
    (void)fputs("TABLE short NEAR_PLACES[] = {", to);
    for (const sparse_row *row = p->rows; row < p->rows + p->n; row++)
        for (int e = row->begin; e <= row->diagonal && count-- > 0; e++)
            (void)fprintf(to, "%d,", e);
    (void)fputs("-1};\n", to);
}

/* `places` has the row's entries by column. */
static void emit_row(FILE *to, const lu_pattern *p, sparse_row row, const int *places)
{
    (void)fprintf(to, "    watch.begin(a[%d]);\n", row.diagonal);
    for (int l = row.begin; l < row.diagonal; l++) {
        const sparse_row upper = p->rows[p->columns[l]];

        (void)fprintf(to, "    a[%d] *= a[%d];\n", l, upper.diagonal);
        for (int u = upper.diagonal + 1; u < upper.end; u++) {
            const int target = places[p->columns[u]];

            (void)fprintf(to, "    a[%d] -= a[%d] * a[%d];\n", target, l, u);
            if (target == row.diagonal)
                (void)fprintf(to, "    watch.see(a[%d]);\n", target);
        }
    }
    (void)fprintf(to, "    watch.invert(a[%d]);\n", row.diagonal);
}

static void emit_elimination(FILE *to, const lu_pattern *p, const int *places)
{
    (void)fputs("template <class Entries, class Watch>\n"
                "SHARED void eliminate_in_order(Entries a, Watch &watch)\n{\n",
                to);
    for (const int *i = p->order; i < p->order + p->n; i++)
        emit_row(to, p, p->rows[*i], places + (ptrdiff_t)*i * p->n);
    (void)fputs("}\n\n", to);
}

static void emit_update(FILE *to, const lu_pattern *p, int row, int e)
{
    (void)fprintf(to, "    x[%d] -= a[%d] * x[%d];\n", row, e, p->columns[e]);
}

/* x <- U^-1 L^-1 x. Each sum takes the unknown that was found last at its end. */
static void emit_substitution(FILE *to, const lu_pattern *p)
{
    (void)fputs(
        "template <class Entries>\nSHARED void substitute_in_order(Entries a, real *x)\n{\n", to);
    for (int k = 0; k < p->n; k++) {
        const int i = p->order[k];

        for (int e = p->rows[i].begin; e < p->rows[i].diagonal; e++)
            emit_update(to, p, i, e);
    }
    for (int k = p->n - 1; k >= 0; k--) {
        const int i = p->order[k];

        for (int e = p->rows[i].end - 1; e > p->rows[i].diagonal; e--)
            emit_update(to, p, i, e);
        (void)fprintf(to, "    x[%d] *= a[%d];\n", i, p->rows[i].diagonal);
    }
    (void)fputs("}\n\n", to);
}

bool emit_sparse_lu(FILE *to, const kernel_spec *spec, kernel_shape shape)
{
    const lu_pattern *p = &spec->model->host.pattern;
    bool good = true;
    int *places = calloc((size_t)p->n * (size_t)p->n, sizeof *places);

    if (!places)
        return false;
    for (int i = 0; i < p->n; i++) {
        for (int j = 0; j < p->n; j++)
            places[i * p->n + j] = -1;
        for (int e = p->rows[i].begin; e < p->rows[i].end; e++)
            places[i * p->n + p->columns[e]] = e;
    }
    emit_places(to, places, p->n * p->n);
    if (shape.is_out_of_line) {
        good = emit_lu_assembly(to, p, places, state_count(spec->model), spec->type);
    } else {
        emit_near_places(to, p, shape.near_entries);
        emit_elimination(to, p, places);
        emit_substitution(to, p);
    }
    free(places);
    return good;
}
