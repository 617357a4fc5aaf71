/* Reading a matrix as compressed rows. */
#include "io/reader.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ELEMENTS = 1 << 21 };

/* `data` is the window of the whole matrix. */
static bool list_block(void *data, window w)
{
    const window *all = data;
    const stria_order order = w.block.col_stride == 1 ? STRIA_ORDER_ROWS : STRIA_ORDER_COLUMNS;
    const window lines = along_lines(w, order);
    const stria_matrix places = as_lines(all->block, order);
    const double *values = w.block.data;

    for (int64_t i = lines.row; i < lines.row + lines.block.rows; i++)
        for (int64_t j = lines.col; j < lines.col + lines.block.cols; j++)
            if (!list_entry(all->list, i * places.row_stride + j * places.col_stride, *values++))
                return false;
    return true;
}

/* A format that stores every element passes through in blocks of whole lines. */
static bool list_entries(stria_reader *reader, entry_list *list)
{
    const stria_array *array = &reader->array;
    const stria_matrix shape = packed_in(NULL, STRIA_DOUBLE, stria_array_rows(array),
                                         stria_array_cols(array), STRIA_ORDER_ROWS);
    const int64_t step = BLOCK_ELEMENTS / greatest(as_lines(shape, array->order).cols, 1);
    window all = {&reader->call, shape, 0, 0, list};

    if (array->is_sparse && !is_empty(shape))
        return reader->format->read(reader, all) &&
               check_unchanged(&reader->call, &reader->file, false);
    return read_in_blocks(reader, shape, array->order, greatest(step, 1), list_block, &all);
}

/* Values break ties, so that a sum of repeated entries does not depend on the C library's sort. */
static int by_place(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    uint64_t bits[2];

    if (a->place != b->place)
        return a->place > b->place ? 1 : -1;
    memcpy(&bits[0], &a->value, sizeof *bits);
    memcpy(&bits[1], &b->value, sizeof *bits);
    return (bits[0] > bits[1]) - (bits[0] < bits[1]);
}

/* Sorts the entries, sums those of one place, and drops the sums that are zero. */
static void sum_duplicates(entry_list *list)
{
    entry *items = list->items;
    int64_t kept = 0;
    bool is_sorted = true;

    for (int64_t k = 1; is_sorted && k < list->count; k++)
        is_sorted = items[k - 1].place < items[k].place;
    if (is_sorted)
        return;
    qsort(items, (size_t)list->count, sizeof *items, by_place);
    for (int64_t k = 0; k < list->count;) {
        entry sum = items[k++];

        while (k < list->count && items[k].place == sum.place)
            sum.value += items[k++].value;
        if (sum.value != 0)
            items[kept++] = sum;
    }
    list->count = kept;
}

static bool compress(const entry_list *list, stria_sparse *a)
{
    file_call *call = list->call;
    const int64_t size = (int64_t)stria_type_size(a->type);
    const int64_t bytes = 8 * (a->rows + 1) + (8 + size) * list->count;

    if (bytes > stria_available_memory(call->context, STRIA_DEVICE_CPU))
        return fail(call, STRIA_OUT_OF_MEMORY,
                    "out of memory for %" PRId64 " rows with %" PRId64 " entries", a->rows,
                    list->count);
    a->entries = list->count;
    a->starts = allocate(call, 8 * (a->rows + 1));
    a->columns = allocate(call, 8 * a->entries);
    a->values = allocate(call, size * a->entries);
    if (!a->starts || !a->columns || !a->values)
        return false;

    const window values = {call, packed_in(a->values, a->type, 1, a->entries, STRIA_ORDER_ROWS), 0,
                           0, NULL};
    for (int64_t k = 0; k < a->entries; k++) {
        a->starts[list->items[k].place / a->cols + 1]++;
        a->columns[k] = list->items[k].place % a->cols;
        if (!store_values(&values, 0, k, &list->items[k].value, 1, 1))
            return false;
    }
    for (int64_t i = 0; i < a->rows; i++)
        a->starts[i + 1] += a->starts[i];
    return true;
}

static bool check_request(file_call *call, const stria_array *array, stria_type type)
{
    if (!check_is_matrix(call, array))
        return false;
    if (is_complex(array->type))
        return malformed(call, "its numbers are complex, but the matrix is real");
    return type == STRIA_FLOAT || type == STRIA_DOUBLE ||
           fail(call, STRIA_BAD_ARGUMENT, "a sparse matrix cannot have the type %d", type);
}

/* Every release has the fields up to `values`, and a caller's struct may end there. */
enum { LEAST_SPARSE = offsetof(stria_sparse, values) + sizeof(void *) };

/* False, with a message, if the caller's struct cannot take a matrix. */
static bool clear_sparse(file_call *call, stria_sparse *matrix)
{
    if (matrix && matrix->size < LEAST_SPARSE)
        return fail(call, STRIA_BAD_ARGUMENT, "matrix.size must be the size of the struct");
    return copy_sized(call, "matrix", matrix, &(stria_sparse){.size = sizeof *matrix});
}

stria_status stria_reader_read_sparse(stria_reader *reader, stria_type type, stria_sparse *matrix)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    const stria_array *array = &reader->array;
    file_call *call = &reader->call;
    entry_list list = {.call = call};
    stria_sparse found = {.size = sizeof found,
                          .type = type ? type : array->type,
                          .rows = stria_array_rows(array),
                          .cols = stria_array_cols(array)};

    call->status = STRIA_OK;
    if (!clear_sparse(call, matrix))
        return call->status;
    if (check_request(call, array, found.type) && list_entries(reader, &list)) {
        sum_duplicates(&list);
        compress(&list, &found);
    }
    free(list.items);
    if (call->status == STRIA_OK)
        copy_sized(call, "matrix", matrix, &found);
    else
        stria_sparse_free(&found);
    return call->status;
}

stria_status stria_read_sparse(stria_context *context, const char *path, stria_type type,
                               stria_sparse *matrix)
{
    file_call call = {.context = context, .name = path ? path : "NULL"};
    stria_reader *reader = NULL;

    if (!clear_sparse(&call, matrix))
        return call.status;

    stria_status status = stria_reader_open(context, path, NULL, &reader);
    if (status == STRIA_OK)
        status = stria_reader_read_sparse(reader, type, matrix);
    stria_reader_destroy(reader);
    return status;
}

void stria_sparse_free(stria_sparse *matrix)
{
    if (!matrix || matrix->size < LEAST_SPARSE)
        return;
    free(matrix->starts);
    free(matrix->columns);
    free(matrix->values);
    memcpy(matrix, &(stria_sparse){.size = matrix->size},
           (size_t)least((int64_t)matrix->size, sizeof *matrix));
}
