#include "backend/lower_transfer.h"

#include "backend/queue.h"

#include <stdlib.h>
#include <string.h>

/* A block on the diagonal passes through a host buffer of this side. */
enum { BUFFER_SIDE = 256 };

/* Both views are in host memory, in one order. */
static void copy_lower_on_host(view from, view to)
{
    for (int64_t k = 0; k < from.rows; k++) {
        const span line = between(k, k + 1);
        const span down = is_column_major(from) ? between(k, from.rows) : line;
        const span across = is_column_major(from) ? line : between(0, k + 1);
        const view part = block(from, down, across);
        void *target = block(to, down, across).data;

        if (target && part.data)
            memcpy(target, part.data, (size_t)bytes_in(part));
    }
}

static void transfer_by_halves(queue q, view host, view device, transfer_direction direction,
                               void *buffer)
{
    if (host.rows <= BUFFER_SIDE) {
        const view by_columns = packed(buffer, host.type, host.rows, host.rows);
        const view square = is_column_major(host) ? by_columns : transposed(by_columns);

        if (direction == TO_BACKEND) {
            copy_lower_on_host(host, square);
            upload(q, square, device);
        } else {
            download(q, device, square);
            if (!failed(q))
                copy_lower_on_host(square, host);
        }
        return;
    }

    const span top = between(0, host.rows / 2);
    const span bottom = between(top.end, host.rows);
    transfer_by_halves(q, block(host, top, top), block(device, top, top), direction, buffer);
    if (direction == TO_BACKEND)
        upload(q, block(host, bottom, top), block(device, bottom, top));
    else
        download(q, block(device, bottom, top), block(host, bottom, top));
    transfer_by_halves(q, block(host, bottom, bottom), block(device, bottom, bottom), direction,
                       buffer);
}

void transfer_lower(queue q, view host, view device, transfer_direction direction)
{
    const int64_t side = least(host.rows, BUFFER_SIDE);

    if (side == 0 || failed(q))
        return;

    void *buffer = calloc((size_t)(side * side), stria_type_size(host.type));
    if (buffer)
        transfer_by_halves(q, host, device, direction, buffer);
    else
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory");
    free(buffer);
}
