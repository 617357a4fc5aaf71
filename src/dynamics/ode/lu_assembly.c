#include "dynamics/ode/lu_assembly.h"

#include "dynamics/ode/assembly.h"
#include "dynamics/ode/shared/pivot_growth.h"
#include "dynamics/ode/tuning.h"

#include <stdlib.h>
#include <string.h>

/* Entry e is in the register a<e>. */
typedef struct writer {
    FILE *to;
    const lu_pattern *p;
    const int *places;
    const char *type; /* as PTX names it */
    int stride;       /* in bytes, between a thread's elements */
    bool *is_loaded;  /* by entry, in this function */
} writer;

static void need(const writer *w, int e)
{
    if (!w->is_loaded[e])
        (void)fprintf(w->to, "ld.global.%s a%d,[entries+%d];", w->type, e, e * w->stride);
    w->is_loaded[e] = true;
}

static void store(const writer *w, int e)
{
    need(w, e);
    (void)fprintf(w->to, "st.global.%s [entries+%d],a%d;\n", w->type, e * w->stride, e);
}

/* Row i less a multiple of row k, if it has an entry in that column. */
static void clear_entry(const writer *w, int i, int k)
{
    const int *places = w->places + (ptrdiff_t)i * w->p->n;
    const sparse_row upper = w->p->rows[k];
    const char *t = w->type;
    const int l = places[k];

    if (l < 0)
        return;
    need(w, l);
    need(w, upper.diagonal);
    (void)fprintf(w->to, "mul.%s a%d,a%d,a%d; neg.%s factor,a%d;", t, l, l, upper.diagonal, t, l);
    store(w, l);
    for (int u = upper.diagonal + 1; u < upper.end; u++) {
        const int e = places[w->p->columns[u]];

        need(w, u);
        need(w, e);
        (void)fprintf(w->to, "fma.rn.%s a%d,factor,a%d,a%d;\n", t, e, u, e);
        if (e == places[i])
            (void)fprintf(w->to, "abs.%s size,a%d; setp.le.and.%s stable,size,most%d,stable;\n", t,
                          e, t, i);
    }
}

/* The diagonal is left with the pivot's reciprocal, or with NaN for an infinite one. */
static void finish_row(const writer *w, sparse_row row)
{
    const char *t = w->type;
    const int d = row.diagonal;

    (void)fprintf(w->to, "setp.lt.xor.%s negative,a%d,0.0,negative;", t, d);
    (void)fprintf(w->to, "rcp.rn.%s size,a%d; fma.rn.%s a%d,a%d,0.0,size;\n", t, d, t, d, d);
    for (int e = d; e < row.end; e++)
        store(w, e);
}

/* The rows from `begin` to `end` in the order of elimination, which share their loads of U. */
static void emit_rows(const writer *w, int begin, int end)
{
    const lu_pattern *p = w->p;
    const char *t = w->type;

    memset(w->is_loaded, 0, (size_t)p->count * sizeof *w->is_loaded);
    (void)fprintf(w->to,
                  "__device__ __noinline__ int eliminate_%d(real *a, double growth, int faults)\n"
                  "{\n    asm volatile(R\"({\n"
                  ".reg .pred stable, negative; mov.pred stable,1; mov.pred negative,0;\n"
                  ".reg .u64 entries; mov.u64 entries,%%1;\n"
                  ".reg .%s a<%d>, most<%d>, factor, size, growth; %s growth,%%2;\n",
                  begin, t, p->count, p->n, strcmp(t, "f32") == 0 ? "cvt.rn.f32.f64" : "mov.f64");
    for (int r = begin; r < end; r++) {
        const int i = p->order[r];

        need(w, p->rows[i].diagonal);
        (void)fprintf(w->to, "abs.%s size,a%d; mul.%s most%d,growth,size;\n", t,
                      p->rows[i].diagonal, t, i);
    }
    for (int k = 0; k < end; k++) {
        if (k >= begin)
            finish_row(w, p->rows[p->order[k]]);
        for (int r = k < begin ? begin : k + 1; r < end; r++)
            clear_entry(w, p->order[r], p->order[k]);
    }
    (void)fprintf(w->to,
                  "@!stable or.b32 %%0,%%0,%d; @negative xor.b32 %%0,%%0,%d;\n"
                  "})\" : \"+r\"(faults) : \"l\"(a), \"d\"(growth) : \"memory\");\n"
                  "    return faults;\n}\n\n",
                  PIVOT_UNSTABLE, PIVOT_NEGATIVE);
}

/* As many rows as fit in the registers, and at least one. */
static int end_of_rows(const lu_pattern *p, int begin)
{
    int end = begin;

    for (int entries = 0; end < p->n; end++) {
        entries += p->rows[p->order[end]].end - p->rows[p->order[end]].begin;
        if (entries > ENTRIES_AT_ONCE && end > begin)
            break;
    }
    return end;
}

static void emit_elimination(const writer *w)
{
    for (int begin = 0; begin < w->p->n; begin = end_of_rows(w->p, begin))
        emit_rows(w, begin, end_of_rows(w->p, begin));
    (void)fputs("SHARED int eliminate_in_order(real *a, double growth)\n{\n    int faults = 0;\n\n",
                w->to);
    for (int begin = 0; begin < w->p->n; begin = end_of_rows(w->p, begin))
        (void)fprintf(w->to, "    faults = eliminate_%d(a, growth, faults);\n", begin);
    (void)fputs("    return faults;\n}\n\n", w->to);
}

/* x_i <- x_i - a_e x_j, for the entry's column j. */
static void emit_update(const writer *w, int i, int e)
{
    need(w, e);
    (void)fprintf(w->to, "neg.%s a%d,a%d; fma.rn.%s x%d,a%d,x%d,x%d;\n", w->type, e, e, w->type, i,
                  e, w->p->columns[e], i);
}

/* x <- U^-1 L^-1 x. Each sum takes the unknown that was found last at its end. */
static void emit_substitution(const writer *w, int states)
{
    const lu_pattern *p = w->p;
    const char *t = w->type;

    memset(w->is_loaded, 0, (size_t)p->count * sizeof *w->is_loaded);
    (void)fprintf(w->to,
                  "__device__ __noinline__ void substitute_in_order(real *a, real *b)\n{\n"
                  "    asm volatile(R\"({\n"
                  ".reg .u64 entries, b; mov.u64 entries,%%0; mov.u64 b,%%1;\n"
                  ".reg .%s a<%d>, x<%d>;\n",
                  t, p->count, p->n);
    for (int k = 0; k < p->n; k++) {
        const int i = p->order[k];

        if (i < states)
            (void)fprintf(w->to, "ld.global.%s x%d,[b+%d];", t, i, i * w->stride);
        else
            (void)fprintf(w->to, "mov.%s x%d,0.0;", t, i);
        for (int e = p->rows[i].begin; e < p->rows[i].diagonal; e++)
            emit_update(w, i, e);
    }
    for (int k = p->n - 1; k >= 0; k--) {
        const int i = p->order[k];

        for (int e = p->rows[i].end - 1; e > p->rows[i].diagonal; e--)
            emit_update(w, i, e);
        need(w, p->rows[i].diagonal);
        (void)fprintf(w->to, "mul.%s x%d,x%d,a%d;\n", t, i, i, p->rows[i].diagonal);
    }
    for (int i = 0; i < states; i++) /* last, as no load may pass a store through another pointer */
        (void)fprintf(w->to, "st.global.%s [b+%d],x%d;\n", t, i * w->stride, i);
    (void)fputs("})\" :: \"l\"(a), \"l\"(b) : \"memory\");\n}\n\n", w->to);
}

bool emit_lu_assembly(FILE *to, const lu_pattern *p, const int *places, int states, stria_type type)
{
    const writer w = {.to = to,
                      .p = p,
                      .places = places,
                      .type = assembly_type(type),
                      .stride = WARP * (int)stria_type_size(type),
                      .is_loaded = calloc((size_t)p->count, sizeof(bool))};

    if (!w.is_loaded)
        return false;
    emit_elimination(&w);
    emit_substitution(&w, states);
    free(w.is_loaded);
    return true;
}
