/* The sizes at which kernels change their tiles, and a sweep over them. */
#ifndef STRIA_TESTS_SHAPES_H
#define STRIA_TESTS_SHAPES_H

#include "support/support.h"

typedef struct shape_case {
    stria_type type;
    int64_t rows, cols;
    bool row_major;
} shape_case;

/* Runs `check` on each shape, as it is and transposed, in each type and order. */
static inline void sweep_shapes(const char *operation, void (*check)(shape_case c))
{
    static const int64_t shapes[][2] = {{1, 1},    {2, 3},    {33, 1},    {31, 32}, {33, 65},
                                        {64, 63},  {127, 9},  {129, 128}, {511, 2}, {513, 33},
                                        {1024, 8}, {1025, 5}, {70001, 1}};

    for (int s = 0; s < 2 * COUNT_OF(shapes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (int row_major = 0; row_major < 2; row_major++) {
                const shape_case c = {type, shapes[s / 2][s % 2], shapes[s / 2][1 - s % 2],
                                      row_major};

                if (too_large(8 * c.rows * c.cols))
                    continue;
                begin_case("%s %s %" PRId64 " x %" PRId64 " order %d", operation, type_name(type),
                           c.rows, c.cols, row_major);
                check(c);
            }
}

#endif
