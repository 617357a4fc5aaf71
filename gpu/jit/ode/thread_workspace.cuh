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

// src/dynamics/ode/kernel_shape.c knows the sizes.
struct system_workspace {
    interleaved in, out; // vectors on their way to and from a function that is out of line
    real *kept;          // what a piece of such a function leaves for later ones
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

    const interleaved in = {static_cast<real *>(workspace) +
                            warp * WARP * (SPARE_BYTES / int(sizeof(real))) + threadIdx.x % WARP};
    const interleaved kept = in + 2 * UNKNOWNS;
    const interleaved entries = kept + KEPT_VALUES;
    const interleaved dense = entries + ENTRIES;
    return {in, in + UNKNOWNS, kept.first, entries, dense, dense + UNKNOWNS * UNKNOWNS};
}
