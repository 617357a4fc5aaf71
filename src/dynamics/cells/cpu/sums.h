/* Sums over pairs. Each cell adds its terms in the order of their senders or edges. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_SUMS_H
#define STRIA_DYNAMICS_CELLS_CPU_SUMS_H

#include "dynamics/cells/cpu/workspace.h"

/* A pass's first entries are its results. */
static inline real *result_field(const worker *w, int i)
{
    return field_of(w, w->work->code->entries[i].source);
}

static inline void clear_results(const worker *w, span cells)
{
    for (int i = 0; i < w->work->pass->result_count; i++)
        memset(result_field(w, i) + cells.begin, 0, (size_t)length(cells) * sizeof(real));
}

/* The part of `edges` that leads into a cell. */
static inline span edges_into(const worker *w, int64_t cell, span edges)
{
    const integer *starts = w->work->arguments->links.starts;

    return between(greatest(starts[cell], edges.begin) - edges.begin,
                   least(starts[cell + 1], edges.end) - edges.begin);
}

static inline real *read_edges(const worker *w, input source, span cells, span edges, real *scratch)
{
    const cell_links *links = &w->work->arguments->links;
    const int *senders = links->senders + edges.begin;

    if (source.kind == INPUT_WEIGHT)
        return (real *)links->weights + edges.begin;

    const real *field = field_of(w, source);
    for (int64_t e = 0; source.kind == INPUT_SENT && e < length(edges); e++)
        scratch[e] = field[senders[e]];
    for (int64_t cell = cells.begin; source.kind == INPUT_RECEIVED && cell < cells.end; cell++) {
        const span own = edges_into(w, cell, edges);
        const real x = field[cell];

        for (int64_t e = own.begin; e < own.end; e++)
            scratch[e] = x;
    }
    return scratch;
}

/* The lanes are edges, which `cells` receive. */
static inline void sum_strip_of_edges(worker *w, span cells, span edges)
{
    const cpu_code *code = w->work->code;

    for (int i = 0; i < code->moving; i++)
        w->machine.table[i] = read_edges(w, code->entries[i].source, cells, edges, w->strips[i]);
    run_results(w, length(edges));
    for (int i = 0; i < w->work->pass->result_count; i++) {
        real *totals = result_field(w, i);

        for (int64_t cell = cells.begin; cell < cells.end; cell++) {
            const span own = edges_into(w, cell, edges);
            real total = totals[cell];

            for (int64_t e = own.begin; e < own.end; e++)
                total += w->strips[i][e];
            totals[cell] = total;
        }
    }
}

static inline void sum_over_edges(worker *w, span range)
{
    const integer *starts = w->work->arguments->links.starts;
    span cells = between(range.begin, range.begin);

    clear_results(w, range);
    for (int64_t first = starts[range.begin]; first < starts[range.end]; first += STRIP) {
        const span edges = between(first, least(first + STRIP, starts[range.end]));

        while (starts[cells.begin + 1] <= edges.begin)
            cells.begin++;
        while (starts[cells.end] < edges.end)
            cells.end++;
        sum_strip_of_edges(w, cells, edges);
    }
}

static inline void bind_sender(worker *w, span cells, int64_t sender)
{
    const cpu_code *code = w->work->code;
    const cell_links *links = &w->work->arguments->links;

    for (int i = w->work->pass->result_count; i < code->entry_count; i++) {
        const input source = code->entries[i].source;

        if (source.kind == INPUT_SENT)
            set_number(w, i, field_of(w, source)[sender]);
        else if (source.kind == INPUT_WEIGHT)
            w->machine.table[i] = (real *)links->weights + sender * links->stride + cells.begin;
    }
}

/* The lanes are receivers. A cell's term with itself may be NaN, so its totals are put back. */
static inline void sum_strip_of_pairs(worker *w, span cells)
{
    const cpu_code *code = w->work->code;
    const int results = w->work->pass->result_count;

    if (w->work->senders.begin == 0)
        clear_results(w, cells);
    for (int i = 0; i < code->moving; i++)
        if (code->entries[i].source.kind != INPUT_WEIGHT)
            w->machine.table[i] = field_of(w, code->entries[i].source) + cells.begin;
    for (int64_t j = w->work->senders.begin; j < w->work->senders.end; j++) {
        const bool is_own = code->use == LANES_PAIRS && j >= cells.begin && j < cells.end;

        bind_sender(w, cells, j);
        for (int i = 0; is_own && i < results; i++)
            w->numbers[i] = result_field(w, i)[j];
        run_results(w, length(cells));
        for (int i = 0; is_own && i < results; i++)
            result_field(w, i)[j] = w->numbers[i];
    }
}

#endif
