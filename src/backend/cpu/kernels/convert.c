/* Between this element type and a packed block in double precision. */
#include "backend/cpu/kernels/variant.h"

void KERNEL(widen)(view from, view wide)
{
    _Alignas(VECTOR_BYTES) scalar turned[COPY_TILE_SIDE * COPY_TILE_SIDE];

    if (!is_column_major(from)) {
        const view local = packed(turned, from.type, from.rows, from.cols);
        KERNEL(move)(from, local);
        from = local;
    }
    for (int64_t j = 0; j < from.cols; j++) {
        const real *line = (const real *)at(from, 0, j);
        double *to = (double *)wide.data + j * from.rows * PARTS;

        for (int64_t i = 0; i < from.rows * PARTS; i++)
            to[i] = line[i];
    }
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
