#include "distributed/grid.h"

#include "backend/queue.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Pivots are sought down a column of the grid, so that is the shorter way. */
grid grid_of(MPI_Comm ranks, int64_t n, int64_t block)
{
    int sides[2] = {0, 0}; /* the longer comes first */
    int count = 0;
    int rank = 0;

    MPI_Comm_size(ranks, &count);
    MPI_Comm_rank(ranks, &rank);
    MPI_Dims_create(count, 2, sides);
    return (grid){.ranks = ranks,
                  .rank = rank,
                  .rows = {n, block, sides[1], rank / sides[0]},
                  .cols = {n, block, sides[0], rank % sides[0]}};
}

int64_t own_before(block_cyclic along, int64_t index)
{
    const int64_t round = along.block * along.places;
    const int64_t rest = index % round - along.block * along.place;

    return index / round * along.block + greatest(0, least(rest, along.block));
}

int64_t global_index(block_cyclic along, int64_t local)
{
    return (local / along.block * along.places + along.place) * along.block + local % along.block;
}

span local_block(block_cyclic along, int64_t local)
{
    return between(local, least(local + along.block, own_count(along)));
}

span global_span(block_cyclic along, span within_a_block)
{
    const int64_t begin = global_index(along, within_a_block.begin);

    return between(begin, begin + length(within_a_block));
}

void take_own(queue q, block_cyclic along, view whole, view own)
{
    for (span i = local_block(along, 0); length(i) > 0; i = local_block(along, i.end))
        copy(q, rows(whole, global_span(along, i)), rows(own, i));
}

void put_own(queue q, block_cyclic along, view own, view whole)
{
    for (span i = local_block(along, 0); length(i) > 0; i = local_block(along, i.end))
        copy(q, rows(own, i), rows(whole, global_span(along, i)));
}

static int real_count(view a)
{
    return (int)(a.rows * a.cols * (is_complex(a.type) ? 2 : 1));
}

static MPI_Datatype real_type(view a)
{
    return is_single(a.type) ? MPI_FLOAT : MPI_DOUBLE;
}

void broadcast(const grid *g, view a)
{
    MPI_Bcast(a.data, real_count(a), real_type(a), ROOT, g->ranks);
}

void reduce(const grid *g, view a, MPI_Op operation)
{
    const bool is_root = g->rank == ROOT;

    MPI_Reduce(is_root ? MPI_IN_PLACE : a.data, is_root ? a.data : NULL, real_count(a),
               real_type(a), operation, ROOT, g->ranks);
}

stria_status agree(MPI_Comm ranks, stria_status status, char message[MESSAGE_SIZE])
{
    struct {
        stria_status status;
        char message[MESSAGE_SIZE];
    } fault = {status, ""};
    int rank = 0;

    MPI_Comm_rank(ranks, &rank);

    int first = status == STRIA_OK ? INT_MAX : rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks);
    if (first == INT_MAX)
        return STRIA_OK;
    if (rank == ROOT)
        (void)snprintf(fault.message, MESSAGE_SIZE, "%s", message);
    else
        (void)snprintf(fault.message, MESSAGE_SIZE, "rank %d: %.1000s", rank, message);
    MPI_Bcast(&fault, sizeof fault, MPI_BYTE, first, ranks);
    memcpy(message, fault.message, MESSAGE_SIZE);
    return fault.status;
}
