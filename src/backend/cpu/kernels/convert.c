/* Between this element type and a packed block in double precision. */
#include "backend/cpu/kernels/variant.h"

static inline void widen_line(const real *from, int64_t from_step, double *to, int64_t to_step,
                              int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < PARTS; part++)
            to[i * to_step * PARTS + part] = from[i * from_step * PARTS + part];
}

/* The source is read along its own lines, as it is the one that is not in the cache. */
void KERNEL(widen)(view from, view wide)
{
    double *to = wide.data;

    if (from.row_stride == 1)
        for (int64_t j = 0; j < from.cols; j++)
            widen_line((real *)at(from, 0, j), 1, to + j * from.rows * PARTS, 1, from.rows);
    else if (from.col_stride == 1 && from.cols > 1)
        for (int64_t i = 0; i < from.rows; i++)
            widen_line((real *)at(from, i, 0), 1, to + i * PARTS, from.rows, from.cols);
    else
        for (int64_t j = 0; j < from.cols; j++)
            widen_line((real *)at(from, 0, j), from.row_stride, to + j * from.rows * PARTS, 1,
                       from.rows);
}

static inline void narrow_line(const double *from, int64_t from_step, real *to, int64_t to_step,
                               int64_t count, bool add)
{
    if (add)
        for (int64_t i = 0; i < count; i++)
            to[i * to_step] = (real)(to[i * to_step] + from[i * from_step]);
    else
        for (int64_t i = 0; i < count; i++)
            to[i * to_step] = (real)from[i * from_step];
}

void KERNEL(narrow)(view wide, view to, bool add)
{
    static const double zero = 0;
    const int64_t wide_parts = is_complex(wide.type) ? 2 : 1;
    const int64_t step = to.row_stride * PARTS;

    for (int64_t j = 0; j < to.cols; j++) {
        const double *from = (double *)wide.data + j * to.rows * wide_parts;
        real *line = (real *)at(to, 0, j);

        if (to.row_stride == 1 && wide_parts == PARTS) {
            narrow_line(from, 1, line, 1, to.rows * PARTS, add);
            continue;
        }
        narrow_line(from, wide_parts, line, step, to.rows, add);
        if (IS_COMPLEX && wide_parts == 2)
            narrow_line(from + 1, 2, line + 1, step, to.rows, add);
        else if (IS_COMPLEX && !add)
            narrow_line(&zero, 0, line + 1, step, to.rows, false);
    }
}
