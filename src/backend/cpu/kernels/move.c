/* Copying a block that is no larger than the cache, between any strides. */
#include "backend/cpu/kernels/variant.h"

/* Transposes a square of one vector's side. Each round exchanges the off-diagonal blocks of every
 * 2 x 2 group of blocks, and the blocks double from round to round. */
SPECIALIZED void transpose_square(const scalar *from, int64_t from_step, scalar *to,
                                  int64_t to_step)
{
    vector lines[VECTOR_SCALARS];

    UNROLLED
    for (int i = 0; i < VECTOR_SCALARS; i++)
        lines[i] = load(from + i * from_step);
    UNROLLED
    for (int round = 0; round < __builtin_ctz(VECTOR_SCALARS); round++) {
        const int side = 1 << round;
        const real_bits lanes = (real_bits)side * PARTS;
        const lane_bits in_second = (lane_numbers() & lanes) != 0;
        const lane_bits firsts = lane_numbers() + (in_second & (LANES - lanes));

        UNROLLED
        for (int i = 0; i < VECTOR_SCALARS; i++)
            if (!(i & side)) {
                const vector upper = lines[i];
                lines[i] = shuffle(upper, lines[i | side], firsts);
                lines[i | side] = shuffle(upper, lines[i | side], firsts + lanes);
            }
    }
    UNROLLED
    for (int i = 0; i < VECTOR_SCALARS; i++)
        store(to + i * to_step, lines[i]);
}

static inline void move_each(view from, view to, span down, span across)
{
    for (int64_t j = across.begin; j < across.end; j++)
        for (int64_t i = down.begin; i < down.end; i++)
            *at(to, i, j) = *at(from, i, j);
}

/* Fetches the columns in `range` that `a` has, if they are too short for the processor to
 * foresee. Its columns are contiguous. */
SPECIALIZED void prefetch_columns(view a, span range)
{
    if (a.rows * (int64_t)sizeof(scalar) <= SHORT_RUN_BYTES)
        for (int64_t j = range.begin; j < least(range.end, a.cols); j++)
            prefetch(at(a, 0, j), a.rows);
}

/* From row-major to column-major. */
static inline void turn(view from, view to)
{
    const int64_t height = to.rows - to.rows % VECTOR_SCALARS;
    const int64_t width = to.cols - to.cols % VECTOR_SCALARS;

    /* The shorter side is the inner loop, so that a cache line is used up while it is there. */
    for (int64_t i = 0; height > width && i < height; i += VECTOR_SCALARS) {
        prefetch_columns(transposed(from),
                         between(i + TURN_AHEAD, i + TURN_AHEAD + VECTOR_SCALARS));
        for (int64_t j = 0; j < width; j += VECTOR_SCALARS)
            transpose_square(at(from, i, j), from.row_stride, at(to, i, j), to.col_stride);
    }
    for (int64_t j = 0; height <= width && j < width; j += VECTOR_SCALARS) {
        prefetch_columns(to, between(j + TURN_AHEAD, j + TURN_AHEAD + VECTOR_SCALARS));
        for (int64_t i = 0; i < height; i += VECTOR_SCALARS)
            transpose_square(at(from, i, j), from.row_stride, at(to, i, j), to.col_stride);
    }
    move_each(from, to, between(height, to.rows), between(0, width));
    move_each(from, to, between(0, to.rows), between(width, to.cols));
}

static inline void move_columns(view from, view to)
{
    for (int64_t j = 0; j < to.cols; j++) {
        const scalar *source = at(from, 0, j);
        scalar *target = at(to, 0, j);

        for (int64_t i = 0; i < to.rows; i += VECTOR_SCALARS)
            store_some(target + i, to.rows - i, load_some(source + i, to.rows - i));
    }
}

void KERNEL(move)(view from, view to)
{
    if (to.row_stride != 1) {
        from = transposed(from);
        to = transposed(to);
    }
    if (to.row_stride == 1 && from.row_stride == 1)
        move_columns(from, to);
    else if (to.row_stride == 1 && from.col_stride == 1)
        turn(from, to);
    else
        move_each(from, to, between(0, to.rows), between(0, to.cols));
}
