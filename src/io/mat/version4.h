/* MATLAB's version 4 has no magic number, only a header of five words before each variable. */
#ifndef STRIA_IO_MAT_VERSION4_H
#define STRIA_IO_MAT_VERSION4_H

#include "io/common/dtype.h"

enum { MAT4_HEADER = 20 };

/* The bytes of the variable that starts with `header`, or 0 if that is not such a header. */
static inline int64_t mat4_variable_size(const unsigned char header[MAT4_HEADER])
{
    static const int sizes[] = {8, 4, 4, 2, 2, 1};
    const bool big_endian = word_at(header, false) >= 1000;
    const int64_t type = (int64_t)word_at(header, big_endian) - (big_endian ? 1000 : 0);
    const int64_t rows = word_at(header + 4, big_endian);
    const int64_t cols = word_at(header + 8, big_endian);
    const int64_t is_complex = word_at(header + 12, big_endian);
    const int64_t name = word_at(header + 16, big_endian);

    if (type < 0 || type > 52 || type % 10 > 2 || rows >> 28 || cols >> 28 || is_complex > 1 ||
        name < 2 || name > 64)
        return 0;
    return MAT4_HEADER + name + rows * cols * sizes[type / 10] * (1 + is_complex);
}

#endif
