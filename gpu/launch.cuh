// From the table's untyped views to typed kernel arguments.
#pragma once

#include "runtime/state.h"
#include "scalar.cuh"

namespace gpu
{

template <class T>
struct matrix {
    T *data;
    int64_t rows, cols, row_stride, col_stride;

    explicit matrix(view a)
        : data(static_cast<T *>(a.data)), rows(a.rows), cols(a.cols), row_stride(a.row_stride),
          col_stride(a.col_stride)
    {
    }

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        return data[i * row_stride + j * col_stride];
    }
};

// Whether neighbours in a column, rather than in a row, are the ones to give to neighbouring lanes.
inline bool runs_down(view a)
{
    return a.cols == 1 || (a.rows > 1 && a.row_stride == 1);
}

// Calls `call` with a value of the floating type that `type` names.
template <class Call>
void with_type(stria_type type, Call call)
{
    switch (type) {
    case STRIA_FLOAT:
        return call(float{});
    case STRIA_DOUBLE:
        return call(double{});
    case STRIA_COMPLEX_FLOAT:
        return call(complex<float>{});
    default:
        return call(complex<double>{});
    }
}

// A grid for a kernel that loops over `tasks`: large enough to balance, and within CUDA's limit.
inline unsigned grid_size(int64_t tasks)
{
    return static_cast<unsigned>(least(tasks, 1 << 20));
}

} // namespace gpu
