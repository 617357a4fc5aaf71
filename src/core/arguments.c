#include "core/arguments.h"

#include <inttypes.h>

const char *type_name(stria_type type)
{
    static const char *const names[] = {
        [STRIA_FLOAT] = "float",
        [STRIA_DOUBLE] = "double",
        [STRIA_COMPLEX_FLOAT] = "complex float",
        [STRIA_COMPLEX_DOUBLE] = "complex double",
        [STRIA_INT64] = "int64",
    };
    return stria_type_size(type) ? names[type] : "unknown";
}

bool check_square(stria_context *context, const char *name, view a)
{
    if (!check_matrix(context, name, a))
        return false;
    if (a.rows != a.cols)
        return reject(context, "%s is %" PRId64 " x %" PRId64 ", not square", name, a.rows, a.cols);
    return true;
}

bool check_right_side(stria_context *context, const char *name, view b, view a)
{
    if (!check_matrix(context, name, b))
        return false;
    if (b.type != a.type)
        return reject(context, "%s is %s, but the matrix is %s", name, type_name(b.type),
                      type_name(a.type));
    if (b.rows != a.rows)
        return reject(context, "%s has %" PRId64 " rows, but the matrix has %" PRId64, name, b.rows,
                      a.rows);
    return true;
}

bool check_half(stria_context *context, stria_triangle half)
{
    return half == STRIA_LOWER || half == STRIA_UPPER ||
           reject(context, "half is %d, not STRIA_LOWER or STRIA_UPPER", (int)half);
}

bool check_operation(stria_context *context, stria_operation operation)
{
    if ((unsigned)operation > STRIA_CONJUGATE_TRANSPOSE)
        return reject(context, "operation cannot be %d", (int)operation);
    return true;
}

/* A view as `count` runs of `length` bytes, `step` apart. */
typedef struct runs {
    int64_t first, length, step, count;
} runs;

static runs runs_of(view a)
{
    if (!is_column_major(a))
        a = transposed(a);
    return (runs){(int64_t)(uintptr_t)a.data, a.rows * element_size(a),
                  leading_dimension(a) * element_size(a), a.cols};
}

/* Blocks of one array, such as those of [A | B], may interleave without sharing an element. */
static bool overlap(runs a, runs b)
{
    if (a.first + a.count * a.step <= b.first || b.first + b.count * b.step <= a.first)
        return false;
    for (int64_t i = 0; i < a.count; i++) {
        const int64_t begin = a.first + i * a.step - b.first;
        const int64_t next = begin < b.length ? 0 : (begin - b.length) / b.step + 1;

        /* `next` is the first run of b that ends after this run of a begins. */
        if (next < b.count && next * b.step < begin + a.length)
            return true;
    }
    return false;
}

bool check_apart(stria_context *context, const char *a_name, view a, const char *b_name, view b)
{
    if (!is_empty(a) && !is_empty(b) && overlap(runs_of(a), runs_of(b)))
        return reject(context, "%s overlaps %s", a_name, b_name);
    return true;
}
