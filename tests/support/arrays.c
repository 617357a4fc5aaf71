#include "support/arrays.h"

#include "backend/queue.h"
#include "support/matrices.h"
#include "support/rig.h"

#include <inttypes.h>
#include <string.h>

enum { GUARD_BYTES = 2048 };

/* Bytes of the first make NaN, which shows a stray read. Those of the second make an ordinary
 * number, which shows a stray update that NaN would absorb. */
static const unsigned char guards[] = {0xff, 0x41};

layout host_layout(bool row_major)
{
    static const int64_t paddings[] = {0, 0, 1, 3, 8};
    return (layout){.row_major = row_major, .padding = paddings[random_below(COUNT_OF(paddings))]};
}

layout device_layout(bool row_major)
{
    layout how = host_layout(row_major);

    how.on_device = true;
    return how;
}

layout random_layout(void)
{
    layout how = host_layout(random_below(2));

    how.on_device = random_below(2);
    return how;
}

array make_array(const char *name, view values, layout how)
{
    const view lines = how.row_major ? transposed(values) : values;
    const int64_t step = greatest(lines.rows + how.padding, 1);
    const int64_t offset = GUARD_BYTES + how.padding % 2 * element_size(values);
    const int64_t bytes = offset + step * lines.cols * element_size(values) + GUARD_BYTES;
    char *memory = case_memory(bytes);
    array a = {.name = name, .guard = guards[random_below(2)]};

    describe(", %s %s%s ld %" PRId64, name, how.on_device ? "device " : "host ",
             how.row_major ? "row-major" : "column-major", step);
    memset(memory, a.guard, (size_t)bytes);
    a.host_block = packed(memory, STRIA_FLOAT, bytes / 4, 1);
    a.host = stria_view(memory + offset, values.type, lines.rows, lines.cols, 1, step);
    if (how.row_major)
        a.host = transposed(a.host);
    assign(a.host, values);
    a.given = a.host;

    if (how.on_device && rig.engine->device == STRIA_DEVICE_GPU) {
        a.device_block = packed(case_device_memory(bytes), STRIA_FLOAT, bytes / 4, 1);
        a.given.data = (char *)a.device_block.data + offset;
        upload(begin_operations(), a.host_block, a.device_block);
        end_operations();
    }
    return a;
}

array make_integers(const char *name, int64_t count, bool on_device)
{
    const view values = zeros(STRIA_INT64, count, 1);

    for (int64_t k = 0; k < count; k++)
        put(values, k, 0, -7);
    return make_array(name, values, (layout){.on_device = on_device});
}

static bool guards_hold(const array *a, const unsigned char *begin, const unsigned char *end)
{
    for (const unsigned char *byte = begin; byte < end; byte++)
        if (*byte != a->guard)
            return expect(false, "%s: a write outside it, %td elements from its first", a->name,
                          (byte - (const unsigned char *)a->host.data) / element_size(a->host));
    return true;
}

view read_back(const array *a)
{
    if (a->device_block.data) {
        download(begin_operations(), a->device_block, a->host_block);
        end_operations();
    }

    const view lines = a->host.row_stride == 1 ? a->host : transposed(a->host);
    const unsigned char *start = a->host_block.data;
    const unsigned char *gap = start;
    for (int64_t j = 0; j < lines.cols && lines.rows > 0; j++) {
        const unsigned char *line = column(lines, j).data;

        if (!guards_hold(a, gap, line))
            return a->host;
        gap = line + lines.rows * element_size(lines);
    }
    guards_hold(a, gap, start + a->host_block.rows * element_size(a->host_block));
    return a->host;
}

static bool is_nan(scalar z)
{
    return isnan(creal(z)) || isnan(cimag(z));
}

bool expect_near(const char *what, view got, view wanted, double limit)
{
    int64_t wrong = 0;
    int64_t row = 0;
    int64_t col = 0;

    for (int64_t j = 0; j < got.cols; j++)
        for (int64_t i = 0; i < got.rows; i++) {
            const scalar x = get(got, i, j);
            const scalar y = get(wanted, i, j);

            if (x == y || (is_nan(x) && is_nan(y)) || modulus(x - y) < limit)
                continue;
            if (wrong++ == 0) {
                row = i;
                col = j;
            }
        }
    if (!wrong)
        return true;

    const scalar x = get(got, row, col);
    const scalar y = get(wanted, row, col);
    return expect(false,
                  "%s: %" PRId64 " of %" PRId64 " elements are wrong, first (%" PRId64 ", %" PRId64
                  ") = %.17g%+.17gi, not within %.3g of %.17g%+.17gi",
                  what, wrong, got.rows * got.cols, row, col, creal(x), cimag(x), limit, creal(y),
                  cimag(y));
}

bool expect_equal(const char *what, view got, view wanted)
{
    return expect_near(what, got, wanted, 0);
}

bool expect_holds(const array *a, view wanted)
{
    return expect_equal(a->name, read_back(a), wanted);
}
