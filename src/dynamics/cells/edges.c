/* The weights of a network: checked, and copied to the device as compressed rows or as a matrix. */
#include "dynamics/cells/stepper.h"

#include "backend/numbers.h"
#include "base/checksum.h"
#include "core/arguments.h"
#include "core/context.h"

#include <endian.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { EMPTY_CHECKSUM = 1 };

/* Keeps the new connections, or after a failure the old ones. */
static void adopt_connections(stria_cells *cells, queue q, connections made)
{
    connections *old = &cells->connections;
    connections unwanted = failed(q) ? made : *old;

    if (!failed(q)) {
        if (!old->links.starts != !made.links.starts)
            for (int id = PLAN_STEP; id < PLAN_COUNT; id++)
                forget_plan(cells, id);
        drop_anchor(cells);
        *old = made;
        old->are_given = true;
    }
    release(&unwanted.starts);
    release(&unwanted.senders);
    release(&unwanted.weights);
}

static bool check_takes_edges(const stria_cells *cells)
{
    return cells->model->features & STRIA_MODEL_EDGES ||
           reject(cells->context, "the model has no sum(), and so no use for edges");
}

/* An edge's share of the checksum, which saved states hold: see docs/cells-file.md. The weight is
 * rounded as a float is, to the nearest and to even, but keeps a double's range. */
static uint64_t checksum_of_edge(int64_t receiver, int64_t sender, double weight)
{
    enum { DROPPED_BITS = DBL_MANT_DIG - FLT_MANT_DIG };
    uint64_t bits = 0;

    memcpy(&bits, &weight, sizeof bits);
    bits += (UINT64_C(1) << (DROPPED_BITS - 1)) - 1 + (bits >> DROPPED_BITS & 1);

    const uint64_t words[] = {htole64(receiver), htole64(sender), htole64(bits >> DROPPED_BITS)};
    return weight == 0 ? 0 : checksum(words, sizeof words, 0);
}

uint64_t stria_cells_checksum_edges(const stria_cells *cells)
{
    return cells ? cells->connections.checksum : 0;
}

static uint64_t checksum_of_matrix(view a)
{
    const bool by_columns = is_column_major(a);
    const view lines = by_columns ? a : transposed(a);
    uint64_t sum = EMPTY_CHECKSUM;

    for (int64_t j = 0; j < lines.cols; j++)
        for (int64_t i = 0; i < lines.rows; i++)
            sum +=
                checksum_of_edge(by_columns ? i : j, by_columns ? j : i, load_part(lines, i, j, 0));
    return sum;
}

stria_status stria_cells_connect_dense(stria_cells *cells, stria_matrix weights)
{
    operand x = {.name = "weights", .matrix = weights};
    connections made = {0};

    if (!cells || !check_takes_edges(cells) || !check_matrix(cells->context, "weights", weights))
        return STRIA_BAD_ARGUMENT;
    if (is_complex(weights.type) || weights.rows != cells->count || weights.cols != cells->count)
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                          "weights is %" PRId64 " x %" PRId64
                          " and %s, but must be real, with a row and a column for each of %" PRId64
                          " cells",
                          weights.rows, weights.cols, type_name(weights.type), cells->count);

    const stria_status status = locate_values(cells, &x);
    if (status != STRIA_OK || !check_range(cells, &x, true))
        return status != STRIA_OK ? status : STRIA_BAD_ARGUMENT;

    const queue q = begin_call(cells->context, cells->engine);
    move_values(cells, q, x, reserve_fields(cells, q, &made.weights, cells->count, "the weights"),
                true);
    made.links = (cell_links){.weights = made.weights.data, .stride = cells->stride};
    made.checksum = x.on_gpu ? 0 : checksum_of_matrix(weights);
    adopt_connections(cells, q, made);
    return finish_moving(cells, q);
}

static bool check_starts(const stria_cells *cells, const stria_edges *edges)
{
    const int64_t *starts = edges->starts;

    if (starts[0] != 0 || starts[cells->count] != edges->count)
        return reject(cells->context,
                      "edges.starts runs from %" PRId64 " to %" PRId64
                      ", not from 0 to edges.count, %" PRId64,
                      starts[0], starts[cells->count], edges->count);
    for (int64_t i = 0; i < cells->count; i++)
        if (starts[i] > starts[i + 1])
            return reject(cells->context,
                          "edges.starts[%" PRId64 "] is less than the one before it", i + 1);
    return true;
}

static bool check_ends(const stria_cells *cells, const char *name, const int64_t *ends,
                       int64_t count)
{
    if (count && !ends)
        return reject(cells->context, "edges.%s is NULL", name);
    for (int64_t e = 0; e < count; e++)
        if (ends[e] < 0 || ends[e] >= cells->count)
            return reject(cells->context,
                          "edges.%s[%" PRId64 "] is %" PRId64 ", but the cells are 0 to %" PRId64,
                          name, e, ends[e], cells->count - 1);
    return true;
}

static bool check_edges(const stria_cells *cells, const stria_edges *edges)
{
    if (edges->count < 0 || edges->count > INT64_MAX / 64)
        return reject(cells->context, "edges.count cannot be %" PRId64, edges->count);
    if (edges->starts && edges->receivers)
        return reject(cells->context, "edges has both starts and receivers");

    const operand weights = {.name = "edges.weights",
                             .matrix = packed(edges->weights, STRIA_DOUBLE, edges->count, 1)};
    if (edges->weights && !check_range(cells, &weights, true))
        return false;
    return (edges->starts ? check_starts(cells, edges)
                          : check_ends(cells, "receivers", edges->receivers, edges->count)) &&
           check_ends(cells, "senders", edges->senders, edges->count);
}

/* Compressed rows in host memory. */
typedef struct sorted_edges {
    int64_t *starts; /* with one to spare */
    int *senders;
    double *weights;
} sorted_edges;

/* The receiver of edge e, given that of the edge before it. */
static int64_t receiver_of(const stria_edges *edges, int64_t e, int64_t last)
{
    if (!edges->starts)
        return edges->receivers[e];
    while (edges->starts[last + 1] <= e)
        last++;
    return last;
}

static double weight_of(const stria_edges *edges, int64_t e)
{
    return edges->weights ? edges->weights[e] : 1;
}

/* A counting sort by receiver, which keeps the edges' order. Placing a cell's edges moves its
 * cursor from its own start to the next cell's. */
static void sort_edges(const stria_edges *edges, int64_t cells, const sorted_edges *to)
{
    int64_t *cursors = to->starts + 1;

    for (int64_t e = 0, cell = 0; e < edges->count; e++) {
        cell = receiver_of(edges, e, cell);
        cursors[cell + 1] += weight_of(edges, e) != 0;
    }
    for (int64_t cell = 0; cell < cells; cell++)
        cursors[cell + 1] += cursors[cell];
    for (int64_t e = 0, cell = 0; e < edges->count; e++) {
        cell = receiver_of(edges, e, cell);
        if (weight_of(edges, e) != 0) {
            to->senders[cursors[cell]] = (int)edges->senders[e];
            to->weights[cursors[cell]++] = weight_of(edges, e);
        }
    }
}

static void place_array(stria_cells *cells, queue q, buffer *storage, view host)
{
    const view local = reserve(cells->engine, storage, host.type, host.rows, 1, "the edges");

    upload(q, host, local);
}

static void place_edges(stria_cells *cells, queue q, const stria_edges *edges, sorted_edges *sorted)
{
    connections made = {.checksum = EMPTY_CHECKSUM};

    sort_edges(edges, cells->count, sorted);
    made.count = sorted->starts[cells->count];
    for (int64_t i = 0; i < cells->count; i++)
        for (int64_t e = sorted->starts[i]; e < sorted->starts[i + 1]; e++)
            made.checksum += checksum_of_edge(i, sorted->senders[e], sorted->weights[e]);

    /* The senders travel as floats, which have their size. */
    const operand weights = {
        .name = "the edges",
        .matrix = packed(sorted->weights, STRIA_DOUBLE, made.count + WIDEST_TILE, 1)};
    place_array(cells, q, &made.starts, packed(sorted->starts, STRIA_INT64, cells->count + 1, 1));
    place_array(cells, q, &made.senders, packed(sorted->senders, STRIA_FLOAT, made.count + 1, 1));
    move_values(cells, q, weights,
                reserve(cells->engine, &made.weights, cells->options.type, weights.matrix.rows, 1,
                        "the edges"),
                true);
    made.links = (cell_links){made.starts.data, made.senders.data, made.weights.data, 0};
    adopt_connections(cells, q, made);
}

stria_status stria_cells_connect(stria_cells *cells, const stria_edges *edges)
{
    stria_edges given = {.size = sizeof given};

    if (!cells || !check_takes_edges(cells) || !take_sized(cells->context, "edges", &given, edges))
        return STRIA_BAD_ARGUMENT;
    if (!check_edges(cells, &given))
        return STRIA_BAD_ARGUMENT;

    const queue q = begin_call(cells->context, cells->engine);
    sorted_edges sorted = {calloc((size_t)cells->count + 2, sizeof *sorted.starts),
                           calloc((size_t)given.count + 1, sizeof *sorted.senders),
                           calloc((size_t)given.count + WIDEST_TILE, sizeof *sorted.weights)};
    if (sorted.starts && sorted.senders && sorted.weights)
        place_edges(cells, q, &given, &sorted);
    else
        backend_fail(cells->engine, STRIA_OUT_OF_MEMORY, "out of host memory for the edges");
    free(sorted.starts);
    free(sorted.senders);
    free(sorted.weights);
    return finish_moving(cells, q);
}
