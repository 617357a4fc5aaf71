/* Counts and ranges of indices. C and C++ share it. */
#ifndef STRIA_BASE_SPAN_H
#define STRIA_BASE_SPAN_H

#include <stdint.h>

/* The indices begin <= i < end. */
typedef struct span {
    int64_t begin, end;
} span;

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* How many pieces of `piece` cover `total`. */
static inline int64_t pieces(int64_t total, int64_t piece)
{
    return (total + piece - 1) / piece;
}

static inline int64_t round_up(int64_t count, int64_t unit)
{
    return pieces(count, unit) * unit;
}

static inline span between(int64_t begin, int64_t end)
{
    const span range = {begin, greatest(begin, end)};
    return range;
}

static inline int64_t length(span range)
{
    return range.end - range.begin;
}

static inline span intersection(span a, span b)
{
    return between(greatest(a.begin, b.begin), least(a.end, b.end));
}

#endif
