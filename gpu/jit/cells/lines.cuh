// Tridiagonal solves along one axis, by the partition method. They need no pivoting, since
// diffusion makes the diagonal dominant.
//
// A block has WIDTH neighbouring lines, each cut into PARTS parts. A thread has one part, of at
// most CELLS cells, in registers. It expresses them by two unknowns: its own last cell, and that of
// the part before. Those last cells form a cyclic tridiagonal system, which the block solves by
// parallel cyclic reduction. A line that is not periodic has zeros in the corners.
#pragma once

constexpr int PARTS = BLOCK[1], WIDTH = BLOCK[2];

// x + before y + after z = right, where y is an unknown before x and z one after it.
struct line_equation {
    real before, after, right;
};

// Of the parts `distance` before and after this thread's.
SHARED void exchange(line_equation own, int distance, line_equation &earlier, line_equation &later)
{
    __shared__ line_equation all[THREADS];

    __syncthreads(); // the last exchange has been read
    all[threadIdx.x] = own;
    __syncthreads();
    earlier = all[(threadIdx.x + THREADS - distance * WIDTH) % THREADS];
    later = all[(threadIdx.x + distance * WIDTH) % THREADS];
}

// Eliminates both neighbours of x from its equation, by theirs. In each of those, the unknown on
// the near side is x.
SHARED line_equation eliminate(line_equation own, real diagonal, line_equation earlier,
                               line_equation later)
{
    const real scale = 1 / (diagonal - own.before * earlier.after - own.after * later.before);

    return {-own.before * earlier.before * scale, -own.after * later.after * scale,
            (own.right - own.before * earlier.right - own.after * later.right) * scale};
}

struct line_part {
    const kernel_arguments &args;
    cell_number origin, stride; // of the line
    int first, count;

    SHARED cell_number number(int i) const
    {
        return origin + (first + i) * stride;
    }
    SHARED real band(int which, int i) const
    {
        return args.read(which, SHARES_BANDS ? first + i : number(i));
    }
    SHARED line_equation row(int i) const
    {
        const bool is_first = !PERIODIC[AXIS] && first + i == 0;
        const bool is_last = !PERIODIC[AXIS] && first + i == args.extent[AXIS] - 1;

        return {is_first ? 0 : band(0, i), is_last ? 0 : band(2, i), args.read(3, number(i))};
    }
};

// Threads past the last line repeat it, since all must reach the barriers.
SHARED line_part find_part(const kernel_arguments &args, bool &is_wanted)
{
    const integer n = args.extent[AXIS];
    const int part = threadIdx.x / WIDTH;
    const cell_number lines = AXIS == 0 ? cell_number(args.extent[1]) * args.extent[2]
                                        : cell_number(args.extent[0]) * args.extent[3 - AXIS];
    const cell_number stride = AXIS == 0 ? lines : AXIS == 1 ? args.extent[2] : 1;
    const cell_number wanted = cell_number(blockIdx.x) * WIDTH + threadIdx.x % WIDTH;
    const cell_number line = wanted < lines ? wanted : lines - 1;
    const int first = int(n * part / PARTS);

    is_wanted = wanted < lines;
    return {args, cell_number(line / stride * stride * n + line % stride), stride, first,
            int(n * (part + 1) / PARTS) - first};
}

extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ kernel_arguments args)
{
    bool is_wanted = false;
    const line_part part = find_part(args, is_wanted);
    const int last = part.count - 1;
    line_equation inner[CELLS];
    line_equation earlier;
    line_equation later;

    // Forwards: each inner cell by the last of the part before, and by its own successor.
    line_equation tail = {-1, 0, 0};
    UNROLLED
    for (int i = 0; i < CELLS - 1; i++) {
        const line_equation row = part.row(min(i, last));

        inner[i] = eliminate(row, part.band(1, min(i, last)), tail, {0, -1, 0});
        tail = i < last ? inner[i] : tail;
    }

    // Backwards: by the part's last cell instead of the successor.
    line_equation head = {0, -1, 0};
    UNROLLED
    for (int i = CELLS - 2; i >= 0; i--)
        if (i < last)
            head = inner[i] = {inner[i].before - inner[i].after * head.before,
                               -inner[i].after * head.after,
                               inner[i].right - inner[i].after * head.right};

    exchange(head, 1, earlier, later);

    line_equation own = eliminate(part.row(last), part.band(1, last), tail, later);
    for (int distance = 1; distance < PARTS; distance *= 2) {
        exchange(own, distance, earlier, later);
        own = eliminate(own, 1, earlier, later);
    }

    // Once round the cycle, both neighbours are the unknown itself.
    own.right /= 1 + own.before + own.after;
    exchange(own, 1, earlier, later);
    UNROLLED
    for (int i = 0; i < CELLS - 1; i++)
        if (is_wanted && i < last)
            args.write(0, part.number(i),
                       inner[i].right - inner[i].before * earlier.right -
                           inner[i].after * own.right);
    if (is_wanted)
        args.write(0, part.number(last), own.right);
}
