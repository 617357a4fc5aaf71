// What a thread with a system to itself keeps in global memory. The arrays of a warp's threads are
// interleaved, so that their accesses coalesce.
#pragma once

struct interleaved {
    real *first;

    SHARED real &operator[](int i) const
    {
        return first[i * WARP];
    }
    SHARED interleaved operator+(int i) const
    {
        return {first + i * WARP};
    }
};

// src/dynamics/ode/kernel_shape.c lays it out.
struct system_workspace {
    interleaved in, out; // vectors on their way to and from a function that is out of line
    interleaved parameters, wide_values; // its other inputs, and after them what its pieces keep
    double *questions;   // interleaved too: what the pieces of the programs in double keep
    interleaved entries; // of a sparse matrix
    interleaved dense;   // its factors by rows, if it needs pivoting
    interleaved pivots;  // row k was exchanged with row pivots[k]

    SHARED real &entry(int i, int j) const
    {
        return entries[PLACES[i * UNKNOWNS + j]];
    }
};

SHARED system_workspace workspace_of(void *workspace)
{
    const long long warp = ((long long)blockIdx.x * THREADS + threadIdx.x) / WARP;

    __builtin_assume(__isGlobal(workspace));

    real *start = static_cast<real *>(workspace) + warp * WARP * (SPARE_BYTES / int(sizeof(real)));
    const int lane = threadIdx.x % WARP;
    const interleaved in = {start + lane};
    return {in,
            in + OUT_AT,
            in + PARAMETERS_AT,
            in + WIDE_AT,
            reinterpret_cast<double *>(start + QUESTIONS_AT * WARP) + lane,
            in + ENTRIES_AT,
            in + DENSE_AT,
            in + DENSE_AT + UNKNOWNS * UNKNOWNS};
}
