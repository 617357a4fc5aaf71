/* The inputs of a strip of cells. A neighbour's field is read where it lies, unless the strip meets
 * the end of an axis: then it is copied, row by row. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_STRIPS_H
#define STRIA_DYNAMICS_CELLS_CPU_STRIPS_H

#include "dynamics/cells/cpu/workspace.h"

static inline void find_runs(worker *w, span cells)
{
    const int *n = w->work->arguments->extent;
    const int64_t row = cells.begin / n[2];
    row_run next = {{(int)(row / n[1]), (int)(row % n[1]), (int)(cells.begin % n[2])}, 0, 0};

    for (w->run_count = 0; next.first < length(cells); next.first += next.count) {
        next.count = (int)least(n[2] - next.place[2], length(cells) - next.first);
        w->runs[w->run_count++] = next;
        next.place[2] = 0;
        next.place[0] += next.place[1] + 1 == n[1];
        next.place[1] = next.place[1] + 1 == n[1] ? 0 : next.place[1] + 1;
    }
}

/* The cells of a run, counted from its first, whose neighbours along the last axis are inside. */
static inline span inner_part(const worker *w, const row_run *run, int distance)
{
    const int64_t first = run->place[LAST_AXIS] + distance;
    const int64_t begin = least(greatest(-first, 0), run->count);

    return between(begin, least(w->work->arguments->extent[LAST_AXIS] - first, run->count));
}

static inline int neighbour_along(const worker *w, int axis, int i, int distance)
{
    return neighbour_of(i, distance, w->work->arguments->extent[axis],
                        w->work->axes[axis].periodic);
}

/* The first cell of the row that lies at an offset from a run's. */
static inline int64_t row_at(const worker *w, const row_run *run, offset by)
{
    const int *n = w->work->arguments->extent;

    return ((int64_t)neighbour_along(w, 0, run->place[0], by.along[0]) * n[1] +
            neighbour_along(w, 1, run->place[1], by.along[1])) *
           n[2];
}

/* The cells of a run whose neighbours along the last axis are wrapped or mirrored. */
static inline void patch_ends(const worker *w, const row_run *run, int distance, const real *row,
                              real *scratch)
{
    const span inner = inner_part(w, run, distance);
    const span outer = distance < 0 ? between(0, inner.begin) : between(inner.end, run->count);

#pragma GCC unroll 1
    for (int k = (int)outer.begin; k < outer.end; k++)
        scratch[run->first + k] =
            row[neighbour_along(w, LAST_AXIS, run->place[LAST_AXIS] + k, distance)];
}

/* The runs from `run` on whose rows at an offset follow each other, as they do away from the ends
 * of the outer axes. Returns the one after them. */
static inline const row_run *end_of_contiguous(const worker *w, const row_run *run, offset by)
{
    const row_run *end = w->runs + w->run_count;
    const int rows = w->work->arguments->extent[1];
    const bool is_inside = run->place[0] == end[-1].place[0] && run->place[1] + by.along[1] >= 0 &&
                           end[-1].place[1] + by.along[1] < rows;

    if (is_inside || (!by.along[0] && !by.along[1]))
        return end;

    const int64_t lead = row_at(w, run, by) + run->place[LAST_AXIS] - run->first;
    do
        run++;
    while (run < end && row_at(w, run, by) - run->first == lead);
    return run;
}

static inline real *read_field(const worker *w, input source, bool is_guarded, real *scratch)
{
    const int distance = source.offset.along[LAST_AXIS];
    const row_run *end = w->runs + w->run_count;

    for (const row_run *run = w->runs; run < end;) {
        const row_run *after = end_of_contiguous(w, run, source.offset);
        real *field = field_of(w, source);
        const int64_t first = row_at(w, run, source.offset);
        const int64_t lead =
            first + run->place[LAST_AXIS] - run->first; /* of the field over the strip */
        const int64_t limit = first + (after - run) * w->work->arguments->extent[LAST_AXIS];
        const span inner =
            between(greatest(run->first, first - lead - distance),
                    least(after[-1].first + after[-1].count, limit - lead - distance));

        const bool is_whole = run == w->runs && after == end && lead + distance >= 0;
        if (is_whole && (is_guarded || !distance ||
                         length(inner_part(w, run, distance)) == end[-1].first + end[-1].count))
            return field + lead + distance;
        if (length(inner))
            memcpy(scratch + inner.begin, field + lead + distance + inner.begin,
                   (size_t)length(inner) * sizeof *scratch);
        for (; distance && run < after; run++)
            patch_ends(w, run, distance, field + lead + run->first - run->place[LAST_AXIS],
                       scratch);
        run = after;
    }
    return scratch;
}

static inline void fill_with(real *to, span part, real x)
{
    for (int64_t k = part.begin; k < part.end; k++)
        to[k] = x;
}

/* Most strips meet no wall across the outer axes, and so cost nothing. */
static inline real *read_beyond(const worker *w, input source, real *scratch)
{
    const int axis = source.index;
    const int distance = source.offset.along[axis];
    bool is_clear = true;

    for (const row_run *run = w->runs; run < w->runs + w->run_count; run++) {
        const bool all = axis != LAST_AXIS &&
                         is_beyond(run->place[axis], distance, w->work->arguments->extent[axis]);
        const span inner =
            axis == LAST_AXIS ? inner_part(w, run, distance) : between(0, all ? 0 : run->count);

        if (length(inner) == run->count)
            continue;
        if (is_clear)
            memset(scratch, 0, STRIP * sizeof *scratch);
        is_clear = false;
        fill_with(scratch + run->first, between(0, inner.begin), 1);
        fill_with(scratch + run->first, between(inner.end, run->count), 1);
    }
    return is_clear ? (real *)all_false : scratch;
}

static inline real *read_place(const worker *w, input source, real *scratch)
{
    const int axis = source.index;
    const int distance = source.offset.along[axis];
    const int n = w->work->arguments->extent[axis];
    const bool periodic = w->work->axes[axis].periodic;
    const int stride = axis == LAST_AXIS;

    for (const row_run *run = w->runs; run < w->runs + w->run_count; run++) {
        const int first = run->place[axis];
        const int count = run->count;
        real *to = scratch + run->first;

#pragma omp simd
        for (int k = 0; k < count; k++) {
            const int i = first + k * stride;
            to[k] = (real)(periodic ? wrapped(i, distance, n) : i + distance);
        }
    }
    return scratch;
}

static inline real *read_random(const worker *w, input source, span cells, real *scratch)
{
    const integer seed = w->work->arguments->seed;
    const int count = (int)length(cells);

    for (int k = 0; k < count; k++)
        scratch[k] = uniform_number(seed, cells.begin + k, source.index);
    return scratch;
}

/* The normal numbers that were drawn last, which come four to a cell. */
typedef struct drawn_noise {
    int group, pair;
    unsigned words[4][STRIP];
    float normals[2][STRIP];
} drawn_noise;

static inline real *read_noise(const worker *w, input source, span cells, drawn_noise *d,
                               real *scratch)
{
    const integer seed = w->work->arguments->seed;
    const integer step = w->work->arguments->step;
    const int count = (int)length(cells);
    const int group = source.index / 4;
    const int word = source.index & 2;

    for (int k = d->group == group ? count : 0; k < count; k++) {
        const four_words x = draw(seed, step, cells.begin + k, group);

        d->words[0][k] = x.a;
        d->words[1][k] = x.b;
        d->words[2][k] = x.c;
        d->words[3][k] = x.d;
    }
    for (int k = d->pair == source.index / 2 ? count : 0; k < count; k++) {
        const two_normals pair = normals_of(d->words[word][k], d->words[word + 1][k]);

        d->normals[0][k] = pair.first;
        d->normals[1][k] = pair.second;
    }
    d->group = group;
    d->pair = source.index / 2;
    for (int k = 0; k < count; k++)
        scratch[k] = d->normals[source.index % 2][k];
    return scratch;
}

static inline void bind_strip(worker *w, span cells)
{
    const cpu_code *code = w->work->code;
    drawn_noise noise;

    noise.group = noise.pair = -1;
    find_runs(w, cells);
    for (int i = 0; i < code->moving; i++) {
        const input source = code->entries[i].source;
        const short *by = source.offset.along;
        real **bound = &w->machine.table[i];

        if (source.kind == INPUT_FIELD && !(by[0] | by[1] | by[2]))
            *bound = field_of(w, source) + cells.begin;
        else if (source.kind == INPUT_FIELD)
            *bound = read_field(w, source, code->entries[i].is_guarded, w->strips[i]);
        else if (source.kind == INPUT_BEYOND)
            *bound = read_beyond(w, source, w->strips[i]);
        else if (source.kind == INPUT_PLACE)
            *bound = read_place(w, source, w->strips[i]);
        else if (source.kind == INPUT_RANDOM)
            *bound = read_random(w, source, cells, w->strips[i]);
        else
            *bound = read_noise(w, source, cells, &noise, w->strips[i]);
    }
}

#endif
