/* The inputs of a strip of cells. A neighbour's field is read where it lies, unless the strip meets
 * the end of an axis: then it is copied, row by row. */
#ifndef STRIA_CELLS_CPU_STRIPS_H
#define STRIA_CELLS_CPU_STRIPS_H

#include "cells/cpu/workspace.h"

static inline void find_runs(worker *w, span cells)
{
    const int *n = w->work->job->extent;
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

    return between(begin, least(w->work->job->extent[LAST_AXIS] - first, run->count));
}

static inline int neighbour_along(const worker *w, int axis, int i, int distance)
{
    return neighbour_of(i, distance, w->work->job->extent[axis], w->work->axes[axis].periodic);
}

/* The first cell of the row that lies at an offset from a run's. */
static inline int64_t row_at(const worker *w, const row_run *run, offset by)
{
    const int *n = w->work->job->extent;

    return ((int64_t)neighbour_along(w, 0, run->place[0], by.along[0]) * n[1] +
            neighbour_along(w, 1, run->place[1], by.along[1])) *
           n[2];
}

static inline real *read_field(const worker *w, input source, real *room)
{
    const int distance = source.offset.along[LAST_AXIS];
    const int64_t first = row_at(w, w->runs, source.offset) + w->runs->place[LAST_AXIS];
    real *field = field_of(w, source);
    bool is_whole = length(inner_part(w, w->runs, distance)) == w->runs->count;

    for (const row_run *run = w->runs + 1; is_whole && run < w->runs + w->run_count; run++)
        is_whole = !distance && row_at(w, run, source.offset) == first + run->first;
    if (is_whole)
        return field + first + distance;

    for (const row_run *run = w->runs; run < w->runs + w->run_count; run++) {
        const real *row = field + row_at(w, run, source.offset);
        const span inner = inner_part(w, run, distance);
        const int i = run->place[LAST_AXIS];
        real *to = room + run->first;

        if (length(inner))
            memcpy(to + inner.begin, row + i + distance + inner.begin,
                   (size_t)length(inner) * sizeof *to);
        for (int k = 0; k < inner.begin; k++)
            to[k] = row[neighbour_along(w, LAST_AXIS, i + k, distance)];
        for (int k = (int)inner.end; k < run->count; k++)
            to[k] = row[neighbour_along(w, LAST_AXIS, i + k, distance)];
    }
    return room;
}

static inline void fill_with(real *to, span part, real x)
{
    for (int64_t k = part.begin; k < part.end; k++)
        to[k] = x;
}

/* Most strips meet no wall across the outer axes, and so cost nothing. */
static inline real *read_beyond(const worker *w, input source, real *room)
{
    static const _Alignas(VECTOR_BYTES) strip zeros = {0};
    const int axis = source.index;
    const int distance = source.offset.along[axis];
    bool is_clear = true;

    for (const row_run *run = w->runs; run < w->runs + w->run_count; run++) {
        const bool all =
            axis != LAST_AXIS && is_beyond(run->place[axis], distance, w->work->job->extent[axis]);
        const span inner =
            axis == LAST_AXIS ? inner_part(w, run, distance) : between(0, all ? 0 : run->count);

        if (length(inner) == run->count)
            continue;
        if (is_clear)
            memset(room, 0, STRIP * sizeof *room);
        is_clear = false;
        fill_with(room + run->first, between(0, inner.begin), 1);
        fill_with(room + run->first, between(inner.end, run->count), 1);
    }
    return is_clear ? (real *)zeros : room;
}

static inline real *read_place(const worker *w, input source, real *room)
{
    const int axis = source.index;
    const int distance = source.offset.along[axis];
    const int n = w->work->job->extent[axis];
    const bool periodic = w->work->axes[axis].periodic;
    const int stride = axis == LAST_AXIS;

    for (const row_run *run = w->runs; run < w->runs + w->run_count; run++) {
        const int first = run->place[axis];
        const int count = run->count;
        real *to = room + run->first;

#pragma omp simd
        for (int k = 0; k < count; k++) {
            const int i = first + k * stride;
            to[k] = (real)(periodic ? wrapped(i, distance, n) : i + distance);
        }
    }
    return room;
}

static inline real *read_random(const worker *w, input source, span cells, real *room)
{
    const integer seed = w->work->job->seed;
    const int count = (int)length(cells);

    for (int k = 0; k < count; k++)
        room[k] = uniform_number(seed, cells.begin + k, source.index);
    return room;
}

/* The normal numbers that were drawn last, which come four to a cell. */
typedef struct drawn_noise {
    int group, pair;
    unsigned words[4][STRIP];
    float normals[2][STRIP];
} drawn_noise;

static inline real *read_noise(const worker *w, input source, span cells, drawn_noise *d,
                               real *room)
{
    const integer seed = w->work->job->seed;
    const integer step = w->work->job->step;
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
        room[k] = d->normals[source.index % 2][k];
    return room;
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
            *bound = read_field(w, source, w->strips[i]);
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
