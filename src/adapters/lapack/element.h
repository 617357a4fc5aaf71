/* Reading and writing the elements of any floating type, one real number at a time. */
#ifndef STRIA_ADAPTERS_LAPACK_ELEMENT_H
#define STRIA_ADAPTERS_LAPACK_ELEMENT_H

#include "base/view.h"

#include <math.h>

static inline void *element(view a, int64_t i, int64_t j)
{
    return (char *)a.data + (i * a.row_stride + j * a.col_stride) * element_size(a);
}

static inline void set_element(stria_type type, void *x, double re, double im)
{
    for (int part = 0; part < (is_complex(type) ? 2 : 1); part++)
        if (is_single(type))
            ((float *)x)[part] = (float)(part ? im : re);
        else
            ((double *)x)[part] = part ? im : re;
}

static inline bool is_zero_element(stria_type type, const void *x)
{
    for (int part = 0; part < (is_complex(type) ? 2 : 1); part++)
        if ((is_single(type) ? ((const float *)x)[part] : ((const double *)x)[part]) != 0)
            return false;
    return true;
}

static inline void fill_with_nan(view a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            set_element(a.type, element(a, i, j), NAN, NAN);
}

#endif
