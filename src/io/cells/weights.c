/* A network's weights from a file. */
#include "io/reader.h"

#include <stdlib.h>

/* An edge costs an index and a scattered read, which pays up to this share of all pairs. */
static const double most_sparse = 0.25;

/* The stepper's complaint lacks the file's name. */
static stria_status name_file(const file_call *call, stria_status status)
{
    if (status == STRIA_OK)
        return status;
    return stria_fail(call->context, status == STRIA_BAD_ARGUMENT ? STRIA_BAD_FILE : status,
                      "%s: %s", call->name, stria_message(call->context));
}

static stria_status connect_sparse(stria_reader *reader, stria_cells *cells)
{
    stria_sparse w = {.size = sizeof w};
    stria_status status = stria_reader_read_sparse(reader, STRIA_DOUBLE, &w);

    if (status != STRIA_OK)
        return status;

    const stria_edges edges = {.size = sizeof edges,
                               .count = w.entries,
                               .starts = w.starts,
                               .senders = w.columns,
                               .weights = w.values};
    status = stria_cells_connect(cells, &edges);
    stria_sparse_free(&w);
    return name_file(&reader->call, status);
}

static bool is_mostly_zero(stria_matrix w)
{
    const int64_t count = w.rows * w.cols;
    int64_t entries = 0;

    for (int64_t k = 0; k < count; k++)
        entries += w.type == STRIA_FLOAT ? ((float *)w.data)[k] != 0 : ((double *)w.data)[k] != 0;
    return (double)entries <= most_sparse * (double)count;
}

static stria_status connect_dense(stria_reader *reader, stria_cells *cells, stria_type type)
{
    stria_matrix w = {0};
    stria_status status =
        allocate_whole(reader, type, &w) ? stria_reader_read(reader, w) : reader->call.status;
    const bool is_sparse = status == STRIA_OUT_OF_MEMORY || (!status && is_mostly_zero(w));

    if (status == STRIA_OK && !is_sparse)
        status = name_file(&reader->call, stria_cells_connect_dense(cells, w));
    free(w.data);
    return is_sparse ? connect_sparse(reader, cells) : status;
}

stria_status stria_reader_connect(stria_reader *reader, stria_cells *cells)
{
    stria_cells_options options = {.size = sizeof options};

    if (!reader)
        return STRIA_BAD_ARGUMENT;

    const stria_array *array = &reader->array;
    file_call *call = &reader->call;
    call->status = STRIA_OK;
    if (stria_cells_get_options(cells, &options) != STRIA_OK)
        return stria_fail(call->context, STRIA_BAD_ARGUMENT, "cells is NULL");

    const int64_t n = options.shape[0];
    if (!(stria_model_features(stria_cells_model(cells)) & STRIA_MODEL_EDGES))
        record_failure(call, STRIA_BAD_ARGUMENT, "the model has no sum() to take these weights");
    else if (array->axes > 2 || is_complex(array->type))
        record_failure(call, STRIA_BAD_FILE, "the weights must be a real matrix");
    else if (stria_array_rows(array) != n || stria_array_cols(array) != n)
        record_failure(call, STRIA_BAD_FILE,
                       "it is %" PRId64 " x %" PRId64 ", but the weights of %" PRId64
                       " nodes are %" PRId64 " x %" PRId64,
                       stria_array_rows(array), stria_array_cols(array), n, n, n);
    if (call->status != STRIA_OK)
        return call->status;
    return array->is_sparse ? connect_sparse(reader, cells)
                            : connect_dense(reader, cells, options.type);
}
