#include "batched/batches.h"

static const double gap_value = 12345;

placing random_placing(void)
{
    return (placing){(arrangement)random_below(ARRANGEMENTS), random_below(4) > 0};
}

view item_in(view all, int64_t count, int64_t t)
{
    const int64_t cols = all.cols / count;
    return columns(all, between(t * cols, (t + 1) * cols));
}

static view host_item(stria_batch a, int64_t t)
{
    return stria_view((char *)a.data + t * a.item_stride * (int64_t)stria_type_size(a.type), a.type,
                      a.rows, a.cols, a.row_stride, a.col_stride);
}

static stria_batch arranged(stria_type type, int64_t count, int64_t rows, int64_t cols,
                            arrangement how)
{
    switch (how) {
    case BY_ROWS:
        return stria_batch_view(NULL, type, count, rows, cols, rows * cols, cols, 1);
    case BY_COLUMNS:
        return stria_batch_view(NULL, type, count, rows, cols, rows * cols, 1, rows);
    case INTERLEAVED: {
        const int64_t step = count + random_below(2);
        return stria_batch_view(NULL, type, count, rows, cols, 1, cols * step, step);
    }
    default:
        return random_below(2) ? stria_batch_view(NULL, type, count, rows, cols,
                                                  rows * (cols + 1) + 2, cols + 1, 1)
                               : stria_batch_view(NULL, type, count, rows, cols, (rows + 3) * cols,
                                                  1, rows + 3);
    }
}

array make_plain(const char *name, const void *values, int64_t bytes, bool on_device)
{
    const view words = zeros(STRIA_FLOAT, greatest(bytes / 4, 1), 1);

    memset(words.data, 0x55, (size_t)words.rows * 4);
    if (values)
        memcpy(words.data, values, (size_t)bytes);
    return make_array(name, words, (layout){.on_device = on_device});
}

const int32_t *read_int32(const array *a)
{
    return read_back(a).data;
}

const double *read_doubles(const array *a)
{
    return read_back(a).data;
}

/* Pointers to items on the device may themselves be on either side. */
static void make_indirect(test_batch *b, bool on_device)
{
    const int64_t count = b->host.count;
    void **pointers = case_memory(count * (int64_t)sizeof(void *));

    for (int64_t t = 0; t < count; t++)
        pointers[t] = host_item(b->given, t).data;
    b->given = stria_batch_pointers(
        make_plain("pointers", pointers, count * (int64_t)sizeof(void *), on_device).given.data,
        b->host.type, count, b->host.rows, b->host.cols, b->host.row_stride, b->host.col_stride,
        NULL);
}

test_batch make_batch(const char *name, view all, int64_t count, placing where)
{
    static const char *const names[] = {"by rows", "by columns", "padded", "interleaved",
                                        "pointers"};
    stria_batch shape = arranged(all.type, count, all.rows, all.cols / count, where.how);
    const int64_t last = (count - 1) * shape.item_stride;
    const view memory =
        zeros(all.type,
              last + greatest(shape.rows * shape.row_stride, shape.cols * shape.col_stride) + 1, 1);
    const int64_t offset = where.how == POINTERS ? last * element_size(all) : 0;
    test_batch b;

    for (int64_t i = 0; i < memory.rows; i++)
        put(memory, i, 0, gap_value);
    shape.data = (char *)memory.data + offset;
    shape.item_stride *= where.how == POINTERS ? -1 : 1;
    for (int64_t t = 0; t < count; t++)
        assign(host_item(shape, t), item_in(all, count, t));

    b.memory = make_array(name, memory, (layout){.on_device = where.on_device});
    describe(" %s", names[where.how]);
    b.host = b.given = shape;
    b.host.data = (char *)b.memory.host.data + offset;
    b.given.data = (char *)b.memory.given.data + offset;
    if (where.how == POINTERS)
        make_indirect(&b, where.on_device && random_below(4) > 0);
    return b;
}

view read_batch(const test_batch *b)
{
    const view memory = read_back(&b->memory);
    const view all = zeros(memory.type, b->host.rows, b->host.cols * b->host.count);
    int64_t gaps = memory.rows - all.rows * all.cols;

    for (int64_t t = 0; t < b->host.count; t++)
        assign(item_in(all, b->host.count, t), host_item(b->host, t));
    for (int64_t i = 0; i < memory.rows; i++)
        gaps -= get(memory, i, 0) == gap_value;
    expect(gaps <= 0, "%s: %" PRId64 " elements between its items were written", b->memory.name,
           gaps);
    return all;
}

void expect_outcome(stria_status got, const stria_batch_report *report, stria_status if_waited)
{
    expect_status(got, report->failures < 0 ? STRIA_OK : if_waited);
}

void expect_same_bits(const char *what, view got, view wanted)
{
    for (int64_t j = 0; j < got.cols && got.data && wanted.data; j++)
        if (!expect(memcmp((char *)got.data + j * got.col_stride * element_size(got),
                           (char *)wanted.data + j * wanted.col_stride * element_size(got),
                           (size_t)(got.rows * element_size(got))) == 0,
                    "%s: column %" PRId64 " has other bits", what, j))
            return;
}

void expect_all_nan(const char *what, view got)
{
    for (int64_t j = 0; j < got.cols; j++)
        for (int64_t i = 0; i < got.rows; i++)
            if (!expect(isnan(creal(get(got, i, j))), "%s is not all NaN", what))
                return;
}
