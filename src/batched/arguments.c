#include "batched/arguments.h"

#include "batched/lattice.h"
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"

#include <inttypes.h>

static bool is_addressable(batch a)
{
    int64_t elements = 0;

    return !__builtin_mul_overflow(a.rows, a.cols, &elements) &&
           !__builtin_mul_overflow(elements, a.count, &elements) && elements < INT64_MAX / 64 &&
           lattice_extent(lattice_of(a)) >= 0;
}

static bool check_strides(stria_context *context, const argument *x)
{
    const batch a = x->items;

    if (a.row_stride < 0 || a.col_stride < 0 || (a.item_stride < 0 && !a.indirect))
        return reject(context, "%s: a stride is negative", x->name);
    if (!is_addressable(a))
        return reject(context, "%s: its size and strides exceed any address space", x->name);
    if (!x->writes)
        return true;
    if (a.sizes && !x->square && !a.row_stride && a.cols > 1)
        return reject(context, "%s: a row stride of 0 suits only square items", x->name);

    /* A stride that stands for an item's size steps over a line only if that has no gaps. */
    const bool size_strides_fit = !a.sizes || a.cols == 1 || (a.row_stride && a.col_stride) ||
                                  a.row_stride + a.col_stride == 1;
    if (!is_nested(lattice_of(a)) || !size_strides_fit)
        return reject(context,
                      "%s: with strides (%" PRId64 ", %" PRId64 ", %" PRId64
                      "), its elements overlap one another",
                      x->name, a.item_stride, a.row_stride, a.col_stride);
    return true;
}

static bool check_batch(stria_context *context, const argument *x)
{
    const batch a = x->items;

    if (!stria_type_size(a.type) || a.type == STRIA_INT64)
        return reject(context, "%s: type %d is not a floating type", x->name, (int)a.type);
    if (a.count < 0 || a.rows < 0 || a.cols < 0)
        return reject(context, "%s: the size %" PRId64 " x %" PRId64 " x %" PRId64 " is negative",
                      x->name, a.count, a.rows, a.cols);
    if (a.rows > INT32_MAX)
        return reject(context, "%s has %" PRId64 " rows: `info` cannot count that many", x->name,
                      a.rows);
    if (x->square && a.rows != a.cols)
        return reject(context, "the items of %s are %" PRId64 " x %" PRId64 ", not square", x->name,
                      a.rows, a.cols);
    if (!has_elements(a))
        return true;
    if (!a.data)
        return reject(context, "%s: data is NULL", x->name);
    return check_strides(context, x);
}

static bool check_agreement(stria_context *context, const argument *x, const argument *model)
{
    const batch a = x->items;
    const batch wanted = model->items;

    if (a.type != wanted.type)
        return reject(context, "%s is %s, but %s is %s", x->name, type_name(a.type), model->name,
                      type_name(wanted.type));
    if (a.count != wanted.count)
        return reject(context, "%s has %" PRId64 " items, but %s has %" PRId64, x->name, a.count,
                      model->name, wanted.count);
    if (a.rows != wanted.rows)
        return reject(context, "%s has %" PRId64 " rows, but %s has %" PRId64, x->name, a.rows,
                      model->name, wanted.rows);
    return true;
}

/* X has the columns of B, and so has a band unless it has one. */
static bool check_columns(stria_context *context, const batch_request *r, role which)
{
    const argument *x = &r->arguments[which];
    const int64_t wanted = batch_in(r, ROLE_B).cols;

    if (x->square || x->items.cols == wanted || (which != ROLE_X && x->items.cols == 1))
        return true;
    return reject(context, "%s has %" PRId64 " columns, but b has %" PRId64, x->name, x->items.cols,
                  wanted);
}

static bool share_sizes(stria_context *context, const batch_request *r, argument *x)
{
    const argument *a = &r->arguments[ROLE_A];

    if (x->items.sizes && r->task == TASK_TRIDIAGONAL)
        return reject(context, "%s has sizes, but tridiagonal systems all have one size", x->name);
    if (x->items.sizes && x->items.sizes != a->items.sizes)
        return reject(context, "%s has sizes that are not those of %s", x->name, a->name);
    x->items.sizes = a->items.sizes;
    return true;
}

static bool check_pair_apart(stria_context *context, const batch_request *r, role first,
                             role second)
{
    const argument *a = &r->arguments[first];
    const argument *b = &r->arguments[second];
    const bool may_be_same =
        second == ROLE_X && first == (r->task == TASK_INVERSE ? ROLE_A : ROLE_B);

    if (!has_elements(a->items) || !has_elements(b->items) || (!a->writes && !b->writes) ||
        (may_be_same && is_same_batch(a->items, b->items)))
        return true;
    if (a->items.indirect || b->items.indirect ? a->items.data != b->items.data
                                               : !may_overlap(a->items, b->items))
        return true;
    return reject(context, "%s overlaps %s", b->name, a->name);
}

bool check_request(stria_context *context, batch_request *r)
{
    for (role which = ROLE_A; which < ROLE_PIVOTS; which++) {
        argument *x = &r->arguments[which];
        if (x->name && !(share_sizes(context, r, x) && check_batch(context, x) &&
                         check_agreement(context, x, &r->arguments[ROLE_A]) &&
                         check_columns(context, r, which)))
            return false;
    }
    for (role second = ROLE_A; second < ROLE_COUNT; second++)
        for (role first = ROLE_A; r->arguments[second].name && first < second; first++)
            if (!check_pair_apart(context, r, first, second))
                return false;
    return true;
}

static stria_status locate_pointer(stria_context *context, const char *name, const void *pointer,
                                   stria_type type, bool *on_gpu)
{
    operand x = {.name = name, .matrix = packed(pointer, type, 1, 1)};
    const stria_status status = locate(context, context->options.device, (operand *[]){&x}, 1);

    *on_gpu = x.on_gpu;
    return status;
}

/* Every pointer is checked for NULL, but only the first and the last for where they point. */
static stria_status locate_items(stria_context *context, argument *x)
{
    void *const *pointers = x->items.data;
    const void *first = NULL;
    const void *last = NULL;
    bool last_on_gpu = false;

    for (int64_t t = 0; t < x->items.count; t++) {
        if (!pointers[t] && !x->items.sizes)
            return stria_fail(context, STRIA_BAD_ARGUMENT, "%s: item %" PRId64 " is NULL", x->name,
                              t);
        last = pointers[t] ? pointers[t] : last;
        first = first ? first : last;
    }
    if (!first)
        return STRIA_OK;

    stria_status status = locate_pointer(context, x->name, first, x->items.type, &x->on_gpu);
    if (status == STRIA_OK)
        status = locate_pointer(context, x->name, last, x->items.type, &last_on_gpu);
    if (status == STRIA_OK && last_on_gpu != x->on_gpu)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s has items in both host and GPU memory",
                          x->name);
    return status;
}

static stria_status locate_argument(stria_context *context, argument *x)
{
    if (!x->items.indirect)
        return locate_pointer(context, x->name, x->items.data, x->items.type, &x->on_gpu);

    const stria_status status =
        locate_pointer(context, x->name, x->items.data, STRIA_INT64, &x->pointers_on_gpu);
    x->on_gpu = x->pointers_on_gpu;
    return status != STRIA_OK || x->pointers_on_gpu ? status : locate_items(context, x);
}

static bool check_sizes(stria_context *context, const argument *x, bool sizes_on_gpu)
{
    const batch *a = &x->items;

    if (!a->sizes || (sizes_on_gpu && (x->on_gpu || !has_elements(*a))))
        return true;
    if (sizes_on_gpu)
        return reject(context, "%s is in host memory, but its sizes are in GPU memory", x->name);

    void *const *pointers = a->indirect && !x->pointers_on_gpu && has_elements(*a) ? a->data : NULL;
    for (int64_t t = 0; t < a->count; t++) {
        if (has_bad_size(a, t))
            return reject(context,
                          "%s: sizes[%" PRId64 "] is %" PRId64 ", not between 0 and %" PRId64,
                          x->name, t, a->sizes[t], a->rows);
        if (pointers && !pointers[t] && a->sizes[t] > 0)
            return reject(context, "%s: item %" PRId64 " is NULL", x->name, t);
    }
    return true;
}

/* Pivots in GPU memory cannot be checked without waiting; the kernels ignore a bad one. */
static bool check_pivots(stria_context *context, const batch_request *r)
{
    const batch *a = &r->arguments[ROLE_A].items;
    const argument *given = &r->arguments[ROLE_PIVOTS];
    const int32_t *pivots = given->items.data;

    if (!pivots || given->writes || given->on_gpu || r->arguments[ROLE_SIZES].on_gpu)
        return true;
    for (int64_t t = 0; t < a->count; t++)
        for (int64_t k = 0, n = size_of(a, t), at = t * a->rows; k < n; k++, at++)
            if (pivots[at] <= k || pivots[at] > n)
                return reject(context,
                              "pivots[%" PRId64 "] is %" PRId32 ", not between %" PRId64
                              " and %" PRId64,
                              at, pivots[at], k + 1, n);
    return true;
}

stria_status locate_request(stria_context *context, batch_request *r)
{
    for (argument *x = r->arguments; x < r->arguments + ROLE_COUNT; x++) {
        const stria_status status = has_elements(x->items) ? locate_argument(context, x) : STRIA_OK;
        if (status != STRIA_OK)
            return status;
    }
    for (role which = ROLE_A; which < ROLE_PIVOTS; which++)
        if (!check_sizes(context, &r->arguments[which], r->arguments[ROLE_SIZES].on_gpu))
            return STRIA_BAD_ARGUMENT;
    return check_pivots(context, r) ? STRIA_OK : STRIA_BAD_ARGUMENT;
}
